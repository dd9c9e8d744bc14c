name: the cost of FaSe on programs
experiments:
  - name: Fig. 8
    workload: {name: embedded, rounds: 4}
    machine: rocket-small-kernel
    sweep:
      target: [model, rocket]
      workload.kernel: [adpcm, aes, crc, dijkstra, fft, quicksort, stringsearch, sha]
      defenses: [[{name: full-flush, flush_at: trap}], [{name: fase-llsf, flush_at: trap}]]
  - name: Fig. 9
    workload: {name: embedded, kernel: aes, rounds: 4}
    machine: rocket-small-kernel
    defenses: [{name: fase-clsf, flush_at: trap}]
    sweep:
      target: [model, rocket]
      defenses.0.scope: [encryption, key-schedule]
