# Without assumption A2 the first visit wipes a reused value. Can a starting visit count stand in
# for freezing? iota is pinned to Algorithm 1's ln(K / p), so that the arms have the same bonus.
name: Visit counts instead of freezing
mdp: {kind: chain, states: 3, horizon: 3}
algorithms:
  - {kind: max_optimal, label: Algorithm 1}
  - kind: ucb_h
    label: Without A2
    iota: 9.210340371976184
    reuse:
      source: {kind: optimal}
      unknown: [{step: 0, state: 0, action: 0}]
episodes: 500
seeds: 50
sweep:
  - algorithms.1.reuse.visits: [0, 10, 30]
