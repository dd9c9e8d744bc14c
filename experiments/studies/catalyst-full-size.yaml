# The paper's Table 7, at about ElGamal's size.
name: exponentiations of 3,072 bits
attack: {name: prime-probe-llc, slot: 12_000, slots: 4000}
victim: {name: modexp-square-multiply, modulus_bits: 3072, exponent_bits: 400}
defenses: [{name: catalyst, pages: paper, hold: request}]
keys: 1
repeats: 2
requests: 2
sweep: {victim.name: [modexp-square-multiply, modexp-sliding-window]}
