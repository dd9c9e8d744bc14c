# On a host without the patch, each control runs and each defended arm is refused.
name: PreFence on this host
experiments:
  - {workload: prefetch-training, target: host, defenses: [prefence]}
  - {attack: prefetch-stride, victim: gf2m-square, target: host, defenses: [prefence]}
  - {attack: prefetch-sms, victim: aes-ttable, target: host, defenses: [prefence]}
  - {workload: prefence-calls, target: host, defenses: [prefence]}
  - workload: {name: context-switch, processes: 2, working_set: 0}
    target: host
    defenses: [prefence]
  - workload: access-pattern
    target: host
    defenses: [prefetch-off]
    sweep: {workload.pattern: [stream, column, stencil, sparse, chase, compute]}
  - workload: https-upload
    target: host
    sweep:
      workload.size: [64 KiB, 4 MiB]
      defenses: [[prefetch-off], [{name: prefence, scope: process}], [prefence]]
