# The grid of FaSe's Table 1.
name: context switches
workload: switch-latency
repeats: 2
sweep:
  defenses: [[full-flush], [fase-llsf]]
  workload.working_set: [0, 4 KiB, 8 KiB, 16 KiB, 32 KiB, 64 KiB]
  workload.processes: [2, 4, 8, 16, 24, 32, 64, 96]
