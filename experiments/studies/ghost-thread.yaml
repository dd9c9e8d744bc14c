# The paper's Fig. 5: activity for each key guess, without noise (the control) and with it.
name: Ghost Thread
attack: flush-reload
defenses: [ghost-thread]
victim: aes-ttable
sweep:
  attack: [flush-reload, flush-flush]
  victim: [aes-ttable, mbedtls-aes]
