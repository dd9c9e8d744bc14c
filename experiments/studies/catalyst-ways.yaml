# The paper's Figs. 10 and 11. For a server with CAT, replace the machine by `target: host`.
name: reserved ways
workload: access-pattern
machine: haswell-server
defenses: [catalyst]
repeats: 2
sweep:
  workload:
    - {name: access-pattern, pattern: compute, working_set: 4 MiB}
    - {name: access-pattern, pattern: stencil, working_set: 6 MiB}
    - {name: access-pattern, pattern: sparse, working_set: 12 MiB}
    - {name: access-pattern, pattern: histogram, working_set: 16 MiB}
    - {name: access-pattern, pattern: chase, working_set: 19 MiB}
    - {name: access-pattern, pattern: search, working_set: 24 MiB}
    - {name: access-pattern, pattern: skewed, working_set: 32 MiB}
    - {name: access-pattern, pattern: stream, working_set: 32 MiB}
  defenses.0.ways: [2, 4, 8, 12]
