# Theorem 1: how does regret grow with the number of actions, and with the horizon?
name: Regret as the actions and the horizon grow
mdp: {kind: chain, states: 5, horizon: 10, start: 0}
algorithms:
  - {kind: ucb_h, c: 0.01, label: UCB-H}
  - {kind: max_optimal, c: 0.01, label: Algorithm 1}
episodes: 2000
seeds: 50
sweep:
  - mdp.actions: [2, 4, 8, 2, 2, 2]
    mdp.horizon: [10, 10, 10, 5, 20, 40]
