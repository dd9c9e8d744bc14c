name: CATalyst in Xen
workload: catalyst-checks
target: qemu
sweep:
  workload.mode: [emulate, "on", "off"]
