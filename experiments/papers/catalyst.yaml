title: "CATalyst: Defeating Last-Level Cache Side Channel Attacks in Cloud Computing (Liu and others)"
figures:
  fig-1: {title: Two attacks, describes: "`prime-probe-llc` and `flush-reload`"}
  fig-2: {title: Plain partitioning, describes: "`way-partition`"}
  fig-3: {title: The architecture, describes: hardware/model/defenses/catalyst}
  fig-4: {title: CAT's masks, describes: hardware/model/defenses/catalyst/monitor.cpp}
  fig-5: {title: Pinning a page, describes: hardware/model/defenses/catalyst/monitor.cpp}
  table-1: {title: Instructions that flush, describes: "the model intercepts `wbinvd`, and shares no secure page"}
  fig-6: {title: The pool, describes: hardware/model/defenses/catalyst/monitor.cpp}
  table-2: {title: The hypercalls, describes: hardware/model/defenses/catalyst/monitor.hpp}
  fig-7: {title: Mapping a page, describes: hardware/model/defenses/catalyst/secure_pages.cpp}
  table-3: {title: The system calls, describes: defenses/catalyst/include/catalyst.h}
  table-4: {title: Changes to software, describes: docs/catalyst.md; there is no port to Xen}
  table-5: {title: The machine, describes: the preset `haswell-server`}
  fig-8:
    title: The pattern of square and multiply
    values:
      undefended: {what: undefended, published: leak}
      defended: {what: with CATalyst, published: no-leak-detected}
  fig-9:
    title: Patterns in each set
    values:
      control: {what: undefended, published: found}
      measured: {what: with CATalyst, published: none}
  fig-10:
    title: Other programs, with two ways
    values:
      mean: {what: mean slowdown on SPEC; ours on access patterns, published: 0.7, unit: "%"}
      worst: {what: worst slowdown, published: 6.5, unit: "%"}
    cause: &miss Our programs do little but miss, and their sizes were chosen around the LLC's.
  fig-11:
    title: Other programs, with more than half the ways
    values:
      quartile: {what: third quartile of the slowdown, published: 6, unit: "%", kind: at most}
    cause: *miss
  table-6:
    title: AES by buffer size
    values:
      5 KB: {what: 5 KB, published: 17.54, unit: "%"}
      50 KB: {what: 50 KB, published: 2.56, unit: "%"}
      500 KB: {what: 500 KB, published: 0.16, unit: "%"}
      5 MB: {what: 5 MB, published: -0.05, unit: "%"}
    cause: &calls The model's calls cost their copies and a trap, but none of Linux's work on locks and page tables.
  table-7:
    title: ElGamal; ours an exponentiation
    values:
      modexp-square-multiply: {what: square and multiply, published: 0.25, unit: "%"}
      modexp-sliding-window: {what: sliding window, published: 0.44, unit: "%"}
    cause: *calls
