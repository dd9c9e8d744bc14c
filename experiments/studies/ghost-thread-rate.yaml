# Samples needed against the noise in a window of 100,000 cycles, and against the region's size.
name: Ghost Thread by rate and region
experiments:
  - name: AES
    attack: flush-reload
    victim: aes-ttable
    defenses: [ghost-thread]
    samples: 4000
    repeats: 2
    sweep:
      defenses.0.rate: [520_000, 1_040_000, 2_080_000, 4_160_000]
  - name: AES in a larger region
    attack: flush-reload
    victim: aes-ttable
    defenses: [{name: ghost-thread, rate: 4_160_000}]
    samples: 4000
    repeats: 2
    sweep:
      defenses.0.padding: [4352, 13056]
