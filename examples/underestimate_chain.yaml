# The reused table is Q* less uniform noise of up to epsilon, and the least action gap is 1.
# When does regret turn linear, and does a margin repair it?
name: An underestimated table on the chain
mdp: {kind: chain, states: 3, horizon: 3}
algorithms:
  - {kind: ucb_h, label: From scratch}
  - kind: ucb_h
    label: Learning
    reuse: {source: {kind: optimal}, noise: {epsilon: 2, direction: below}}
  - kind: ucb_h
    label: Frozen
    reuse: {source: {kind: optimal}, noise: {epsilon: 2, direction: below}, freeze: true}
episodes: 2000
seeds: 200
sweep:
  - algorithms.*.reuse.noise.epsilon: [0.5, 2, 2]
    algorithms.*.reuse.margin: [0, 0, 2]
