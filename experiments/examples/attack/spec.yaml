name: my attack
attack: {program: attack.c, features: 64}
victim: one-line
samples: 500
keys: 1
sweep: {defenses: [[], [full-flush]]}
