# Prime+Probe under Linux on Rocket's RTL: 64 sets by 100 samples.
name: FaSe under Linux
experiments:
  - name: a victim process
    attack: prime-probe-l1
    victim: one-line
    target: rocket
    os: linux
    sweep: {defenses: [[full-flush], [fase-llsf], [fase-clsf]]}
    expect: {verdict: no-leak-detected}
  # The paper's Fig. 10.
  - name: a victim in the kernel
    attack: prime-probe-l1
    victim: {name: one-line, in_kernel: true}
    target: rocket
    os: linux
    sweep:
      defenses:
        - [{name: full-flush, flush_at: trap}]
        - [{name: fase-llsf, flush_at: trap}]
        - [{name: fase-clsf, flush_at: trap}]
    expect: {verdict: no-leak-detected}
