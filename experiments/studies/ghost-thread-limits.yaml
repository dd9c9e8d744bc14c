# Attackers that the paper's analysis leaves out.
name: the limits of Ghost Thread
experiments:
  - name: short windows on one line
    attack: {name: flush-reload, watch: 1}
    victim: aes-ttable
    defenses: [ghost-thread]
    sweep:
      attack.window: [0, 500, 2000, 5000]
  - name: a short window on all lines
    attack: {name: flush-reload, window: 500}
    victim: aes-ttable
    defenses: [ghost-thread]
  - name: latency by coherence state
    attack: flush-reload
    victim: aes-ttable
    defenses: [ghost-thread]
    machine: {memory: {snoop_latency: 30}}
  - name: from the victim's core
    attack: {name: flush-reload, same_core: true, window: 100_000}
    victim: aes-ttable
    defenses: [ghost-thread]
