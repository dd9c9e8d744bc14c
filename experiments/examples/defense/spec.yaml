name: my defence
attack: prime-probe-l1
victim: one-line
defenses: [{source: .}]
samples: 10_000
keys: 1
requests: 200 # Enough for the overhead to meet several new keys.
sweep: {defenses.0.rekey: [0, 100, 1]}
