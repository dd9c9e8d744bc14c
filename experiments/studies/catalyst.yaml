name: CATalyst
experiments:
  - name: Figs. 8 and 9
    attack: prime-probe-llc
    victim: modexp-square-multiply
    defenses: [catalyst]
    sweep:
      victim: [modexp-square-multiply, modexp-sliding-window]
      defenses: [[catalyst], [{name: catalyst, pages: paper, hold: request}]]
  - name: a canary page
    attack: prime-probe-llc
    victim: {name: modexp-square-multiply, canary: true}
    defenses: [catalyst]
  - name: plain CAT
    attack: prime-probe-llc
    victim: modexp-square-multiply
    defenses: [way-partition]
  - name: deduplicated pages
    attack: flush-reload
    victim: aes-ttable
    sweep: {defenses: [[catalyst], [way-partition]]}
  - name: a shared core
    attack: prime-probe-l1
    victim: aes-ttable
    machine: haswell-server
    defenses: [catalyst]
