title: "PreFence: A Fine-Grained and Scheduling-Aware Defense Against Prefetching-Based Attacks (Schlüter and Tippenhauer)"
figures:
  fig-1: {title: The stages of an attack, describes: "`prefetch-stride` and `prefetch-sms`"}
  fig-2: {title: Earlier attacks' steps, describes: a survey; leaklab has two of its attacks}
  table-1: {title: Earlier attacks, describes: a survey; leaklab has two of its attacks}
  fig-3: {title: PreFence at work, describes: defenses/prefence/kernel/prefence.patch}
  fig-4:
    title: Training while off
    values:
      control: {what: after training with the prefetcher on, published: prefetches}
      measured: {what: after training with it off, published: none}
  fig-5:
    title: The stride prefetcher
    values:
      undefended: {what: undefended, published: leak}
      defended: {what: with PreFence, published: no-leak-detected}
      control: {what: "median latency, undefended", published: 96, unit: ticks}
      measured: {what: "median latency, with PreFence", published: 340, unit: ticks}
    cause: The model's timer costs almost nothing to read, and its latencies are a preset's, not the paper's machine's.
  fig-6:
    title: The spatial prefetcher, on AES
    values:
      control: {what: "key bits of 64, undefended", published: 58.8}
      measured: {what: "key bits of 64, with PreFence", published: 31.8}
  fig-7:
    title: Other programs
    values:
      "off": {what: worst cost of no prefetching on SPEC; ours on six access patterns, published: 43, unit: "%", kind: at most}
      unused: {what: cost of the patch to programs that do not use it, published: 1, unit: "%"}
    cause: Our patterns do little but miss, the cores are in-order, and the model's memory has no limit of bandwidth.
  fig-8:
    title: An upload, against no prefetching
    values:
      fine comet-lake: {what: "time saved, fine, Intel", published: 15.8, unit: "%"}
      coarse comet-lake: {what: "time saved, coarse, Intel", published: 7.8, unit: "%"}
      fine cortex-a72: {what: "time saved, fine, Arm", published: 7.2, unit: "%"}
      coarse cortex-a72: {what: "time saved, coarse, Arm", published: 3.1, unit: "%"}
    cause: >-
      The model's `upload` is one process, so a coarse flag covers all of it. The real lighttpd is
      `https-upload`, which needs a host with the patched kernel.
  fig-9:
    title: Context switches
    values:
      unused: {what: between unflagged tasks, published: 2, unit: "%"}
      changing: {what: where the state changes, published: 10, unit: "%"}
    cause: The model does not charge for the test of a flag, and its switch is shorter than Linux's.
  fig-10:
    title: The system call
    values:
      call: {what: one call, published: 430, unit: ticks}
    cause: The costs of the lock and the register are options of the model's, not measurements.
  table-2: {title: Intel's registers, describes: the patch's table has MSR 0x1A4}
  table-3: {title: AMD's registers, describes: the patch's table has the documented Zen 3 and 4 parts}
  table-4: {title: Arm's registers, describes: the patch's table has the Cortex-A72}
