name: fase-vs-prime-probe
attack: prime-probe-l1
victim: aes-ttable
defenses: [fase-llsf]
expect: {verdict: no-leak-detected}
