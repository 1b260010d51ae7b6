# Lemma 4.3: how large must c be for the unknown cell to stay above Q* in 95% of the runs?
# See optimism_violation_rate. The chain slips, since without chance optimism cannot fail.
name: The bonus that optimism needs
mdp: {kind: chain, states: 3, horizon: 3, slip: 0.2, start: 1}
algorithms:
  - kind: max_optimal
    label: Algorithm 1
    cell: {step: 0, state: 1, action: 1}
episodes: 500
seeds: 1000
sweep:
  - algorithms.0.c: [0.05, 0.1, 0.125, 0.15, 0.2]
