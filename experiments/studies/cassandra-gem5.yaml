# The defended arms need a gem5 that has hardware/gem5/btu.
name: Cassandra on gem5
experiments:
  - attack: spectre-pht
    victim: ct-decrypt
    target: gem5
    defenses: [cassandra]
    samples: 500
    sweep: {attack: [spectre-pht, spectre-btb, spectre-rsb, spectre-stl]}
  - workload: {name: bearssl, size: 1 KiB, any_length: false, rounds: 1}
    target: gem5
    defenses: [cassandra]
    sweep: {workload.primitive: [aes, chacha20, poly1305, sha256]}
