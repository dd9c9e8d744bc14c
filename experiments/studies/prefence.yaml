name: PreFence
experiments:
  - name: Fig. 4, training while off
    workload: prefetch-training
    machine: comet-lake
    defenses: [prefence]
  - name: Fig. 5, the stride prefetcher
    attack: prefetch-stride
    victim: gf2m-square
    defenses: [prefence]
    sweep: {attack.runs_on: [core, sibling]}
  - name: Fig. 6, the spatial prefetcher
    attack: prefetch-sms
    victim: aes-ttable
    defenses: [prefence]
    keys: 200
  - name: Flush+Reload, which needs no prefetcher
    attack: flush-reload
    victim: aes-ttable
    machine: comet-lake
    defenses: [prefence]
