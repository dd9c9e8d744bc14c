name: leaklab demo
experiments:
  - name: Prime+Probe on AES, undefended
    attack: prime-probe-l1
    victim: aes-ttable
    expect: {verdict: leak}
  - name: Prime+Probe on AES, full flush
    attack: prime-probe-l1
    victim: aes-ttable
    defenses: [full-flush]
    expect: {verdict: no-leak-detected}
  - name: Prime+Probe on AES, FaSe LLSF
    attack: prime-probe-l1
    victim: aes-ttable
    defenses: [fase-llsf]
    expect: {verdict: no-leak-detected}
  - name: Prime+Probe on AES, FaSe CLSF
    attack: prime-probe-l1
    victim: aes-ttable
    defenses: [fase-clsf]
    expect: {verdict: no-leak-detected}
  # Outside FaSe's threat model: it keeps the lines that the victim touched.
  - name: Flush+Reload on AES, FaSe LLSF
    attack: flush-reload
    victim: aes-ttable
    machine: rocket-small-kernel
    defenses: [fase-llsf]
    expect: {verdict: leak}
  - name: Flush+Reload on AES, Ghost Thread
    attack: flush-reload
    victim: aes-ttable
    defenses: [ghost-thread]
    keys: 1
    expect: {verdict: no-leak-detected}
  - name: Spatial prefetcher on AES, PreFence
    attack: prefetch-sms
    victim: aes-ttable
    defenses: [prefence]
    expect: {verdict: no-leak-detected}
  - name: Prime+Probe on the LLC, CATalyst
    attack: prime-probe-llc
    victim: modexp-square-multiply
    defenses: [catalyst]
    keys: 1
    expect: {verdict: no-leak-detected}
  - name: Spectre on a decryption, Cassandra
    attack: spectre-pht
    victim: ct-decrypt
    defenses: [cassandra]
    expect: {verdict: no-leak-detected}
  - name: Prime+Probe on constant-time ChaCha20
    attack: prime-probe-l1
    victim: chacha20
    expect: {verdict: no-leak-detected}
  - name: Context switches, full flush
    workload: context-switch
    defenses: [full-flush]
  - name: Context switches, FaSe LLSF
    workload: context-switch
    defenses: [fase-llsf]
