name: the cost of Cassandra
experiments:
  - name: Fig. 5
    workload: {name: bearssl, any_length: false, rounds: 1}
    machine: golden-cove
    repeats: 2
    sweep:
      defenses: [[cassandra], [cassandra-stl], [spt], [no-speculation]]
      workload.primitive: [rsa, curve25519, des, aes, chacha20, poly1305, sha256]
  - name: traces for any length
    workload: {name: bearssl, rounds: 1}
    machine: golden-cove
    repeats: 2
    defenses: [cassandra]
    sweep: {workload.primitive: [des, aes, chacha20, poly1305, sha256]}
  - name: Fig. 6
    workload: {name: bearssl, any_length: false, secret_stack: true}
    machine: golden-cove
    repeats: 2
    sweep:
      workload.primitive: [chacha20, curve25519]
      defenses: [[prospect], [cassandra, prospect]]
      workload.sandbox_percent: [90, 50, 25, 0]
  - name: sizes of the unit
    workload: {name: bearssl, primitive: rsa, rounds: 1, warmup: 0}
    machine: golden-cove
    repeats: 2
    defenses: [cassandra]
    sweep: {defenses.0.entries: [2, 4, 8, 16, 32]}
