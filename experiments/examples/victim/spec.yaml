name: my cipher
attack: prime-probe-l1
victim: {program: cipher.c}
samples: 1000
keys: 2
