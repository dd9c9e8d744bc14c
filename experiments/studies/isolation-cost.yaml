name: the cost of fence.t and of DAWG
experiments:
  - name: fence.t on rocket-small-kernel
    workload: {name: open-source, processes: 2}
    machine: rocket-small-kernel
    defenses: [fence-t]
    repeats: 2
    sweep:
      workload.library: &libraries [bzip2, libdeflate, lua, cjson, libyaml]
      machine.kernel.time_slice: [1000000, 3000000]
  - name: fence.t on modern-server
    workload: {name: open-source, processes: 2}
    machine: modern-server
    repeats: 2
    sweep:
      workload.library: *libraries
      defenses: [[fence-t], [{name: fence-t, pad: 80000}]]
  - name: DAWG
    workload: {name: open-source}
    machine: modern-server
    repeats: 2
    sweep:
      workload.library: *libraries
      defenses: [[dawg], [{name: dawg, levels: llc}]]
  - name: DAWG with twice the ways in each core
    workload: {name: open-source, library: libdeflate}
    machine:
      preset: modern-server
      l1i: {size: 64 KiB, ways: 16}
      l1d: {size: 64 KiB, ways: 16}
      l2: {size: 1 MiB, ways: 16}
    defenses: [dawg]
    repeats: 2
