name: a full flush, on the model and under Linux
experiments:
  - name: the model
    workload: &ring {name: context-switch, switches: 16}
    defenses: [full-flush]
    repeats: 2
    sweep: &cells
      workload.working_set: [0, 4 KiB, 16 KiB, 32 KiB]
      workload.processes: [2, 8]
  - name: Linux on the RTL
    workload: *ring
    target: rocket
    os: linux
    defenses: [full-flush]
    sweep: *cells
