# Key recovery on RTL, which takes about seven minutes for each arm.
name: FaSe on Rocket, against key recovery
attack: prime-probe-l1
victim: aes-ttable
target: rocket
samples: 1000
defenses: [fase-llsf]
