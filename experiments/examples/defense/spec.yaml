name: my defence
attack: prime-probe-l1
victim: one-line
defenses: [{source: .}]
samples: 2000
keys: 1
sweep: {defenses.0.rekey: [0, 10_000, 1]}
