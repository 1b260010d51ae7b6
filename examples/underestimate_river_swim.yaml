# Does a margin also repair an underestimated table where exploration is hard?
name: An underestimated table on RiverSwim
mdp: {kind: river_swim, horizon: 20}
algorithms:
  - {kind: ucb_h, c: 0.01, label: From scratch}
  - kind: ucb_h
    c: 0.01
    label: Learning
    reuse: {source: {kind: optimal}, noise: {epsilon: 2, direction: below}}
  - kind: ucb_h
    c: 0.01
    label: Frozen
    reuse: {source: {kind: optimal}, noise: {epsilon: 2, direction: below}, freeze: true}
episodes: 10000
seeds: 30
sweep:
  - algorithms.*.reuse.margin: [0, 2]
