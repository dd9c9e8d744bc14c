# Prime+Probe under Linux on Rocket's RTL: 64 sets by 100 samples.
name: FaSe under Linux
attack: prime-probe-l1
target: rocket
os: linux
expect: {verdict: no-leak-detected}
experiments:
  - name: a victim process
    victim: one-line
    sweep: {defenses: [[full-flush], [fase-llsf], [fase-clsf]]}
  # The paper's Fig. 10.
  - name: a victim in the kernel
    victim: {name: one-line, in_kernel: true}
    sweep:
      defenses:
        - [{name: full-flush, flush_at: trap}]
        - [{name: fase-llsf, flush_at: trap}]
        - [{name: fase-clsf, flush_at: trap}]
