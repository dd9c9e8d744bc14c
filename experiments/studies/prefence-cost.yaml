# The three scenarios of the paper's section 6, and its appendix B.
name: the cost of PreFence
experiments:
  - name: other programs
    workload: access-pattern
    repeats: 2
    sweep:
      machine: [comet-lake, cortex-a72]
      workload.pattern: [stream, column, stencil, sparse, chase, compute]
      defenses: [[prefetch-off], [{name: prefence, scope: unused}]]
  - name: an upload
    workload: upload
    repeats: 2
    sweep:
      machine: [comet-lake, cortex-a72]
      defenses: [[prefetch-off], [{name: prefence, scope: process}], [prefence]]
  - name: a switch
    workload: {name: context-switch, processes: 2, working_set: 0}
    machine: comet-lake
    sweep: {defenses: [[{name: prefence, scope: unused}], [prefence]]}
  - name: the call
    workload: prefence-calls
    machine: comet-lake
    defenses: [prefence]
