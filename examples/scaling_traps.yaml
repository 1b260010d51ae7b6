# Three settings that mislead about Theorem 1, two points each: uniform starts in a short run,
# the paper's c = 0.1 at H = 10, and a goal that goes out of reach (S > H + 1).
name: Traps in measuring how regret scales
mdp: {kind: chain, horizon: 10}
algorithms:
  - {kind: ucb_h, label: UCB-H}
  - {kind: max_optimal, label: Algorithm 1}
episodes: 2000
seeds: 50
sweep:
  - mdp.states: [3, 11, 3, 11, 11, 12]
    mdp.start: [uniform, uniform, 0, 0, 0, 0]
    algorithms.*.c: [0.1, 0.1, 0.1, 0.1, 0.01, 0.01]
    episodes: [500, 500, 2000, 2000, 2000, 2000]
