name: the limits of FaSe on Rocket
attack: switch-timing
victim: sender
target: rocket
samples: 150
sweep:
  attack: [switch-timing, writeback-timing]
  defenses: [[full-flush], [fase-llsf], [{name: fase-llsf, pad: 20_000}]]
