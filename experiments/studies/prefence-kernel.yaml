name: the PreFence kernel
workload: prefence-checks
target: qemu
sweep:
  workload.architecture: [x86-64, arm64]
  workload.mode: [emulate, "on"]
