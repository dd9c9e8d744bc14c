name: Ghost Thread on this machine
attack: flush-reload
victim: aes-ttable
target: host
defenses: [ghost-thread]
samples: 10_000
sweep:
  victim: [aes-ttable, mbedtls-aes]
