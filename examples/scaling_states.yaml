# Theorem 1: is Algorithm 1's regret independent of the number of states?
# Every episode starts in the unknown cell's state, and the goal stays within reach (S <= H + 1).
name: Regret as the states grow
mdp: {kind: chain, horizon: 10, start: 0}
algorithms:
  - {kind: ucb_h, c: 0.01, label: UCB-H}
  - {kind: max_optimal, c: 0.01, label: Algorithm 1}
episodes: 2000
seeds: 50
sweep:
  - mdp.states: [3, 5, 8, 11]
