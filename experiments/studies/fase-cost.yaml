name: the cost of FaSe
experiments:
  - name: Table 1, in part
    workload: {name: context-switch, switches: 16}
    sweep:
      target: [model, rocket]
      workload.working_set: [0, 4 KiB, 16 KiB, 32 KiB]
      workload.processes: [2, 8]
      defenses: [[full-flush], [fase-llsf]]
  - name: Fig. 8
    workload: {name: embedded, rounds: 4}
    sweep:
      target: [model, rocket]
      workload.kernel: [adpcm, aes, crc, dijkstra, fft, quicksort, stringsearch, sha]
      defenses: [[{name: full-flush, flush_at: trap}], [{name: fase-llsf, flush_at: trap}]]
  - name: Fig. 9
    workload: {name: embedded, kernel: aes, rounds: 4}
    defenses: [{name: fase-clsf, flush_at: trap}]
    sweep:
      target: [model, rocket]
      defenses.0.scope: [encryption, key-schedule]
