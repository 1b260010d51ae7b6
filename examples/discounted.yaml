name: All of Q* but one cell, on a discounted task
mdp: {kind: garnet, states: 5, actions: 2, branching: 3, discount: 0.9, seed: run}
algorithms:
  - {kind: optimistic_q, label: From scratch}
  - kind: optimistic_q
    label: Learning on
    reuse: {source: {kind: optimal}, unknown_random: 1}
  - kind: optimistic_q
    label: Capped
    reuse: {source: {kind: optimal}, unknown_random: 1, cap: true}
  - kind: optimistic_q
    label: Frozen
    reuse: {source: {kind: optimal}, unknown_random: 1, freeze: true}
episodes: 1000
seeds: 100
sweep:
  - mdp.states: [5, 20, 80, 5, 5, 5, 5]
    mdp.actions: [2, 2, 2, 8, 32, 2, 2]
    mdp.discount: [0.9, 0.9, 0.9, 0.9, 0.9, 0.97, 0.99]
  - algorithms.*.c: [0.1, 1]
