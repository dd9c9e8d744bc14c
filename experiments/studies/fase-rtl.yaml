# The paper's Fig. 10: 64 sets by 100 samples, on Rocket's RTL.
name: FaSe on Rocket
attack: prime-probe-l1
victim: one-line
target: rocket
sweep: {defenses: [[full-flush], [fase-llsf], [fase-clsf]]}
expect: {verdict: no-leak-detected}
