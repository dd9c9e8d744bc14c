# What the paper does not test.
name: the limits of FaSe
attack: switch-timing
victim: sender
sweep:
  attack: [switch-timing, writeback-timing]
  defenses:
    - [full-flush]
    - [{name: full-flush, pad: 20_000}]
    - [fase-llsf]
    - [{name: fase-llsf, pad: 20_000}]
    - [{name: fase-clsf, scope: nothing}]
