name: my suite
workload: {program: count.c, args: [input.txt, 10], inputs: [input.txt]}
defenses: [{name: full-flush, flush_at: trap}]
sweep: {workload.args.1: [10, 13, 16]}
