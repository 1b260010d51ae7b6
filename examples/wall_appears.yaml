# A wall appears between the start and the goal. Does Q* of the open grid still help?
name: A wall appears
mdp: {kind: gridworld, horizon: 6, layout: ["S#G", "...", "..."]}
algorithms:
  - {kind: ucb_h, c: 0.01, label: From scratch}
  - kind: ucb_h
    c: 0.01
    label: Reuse
    reuse:
      source: &open_grid
        kind: optimal
        mdp: {kind: gridworld, horizon: 6, layout: ["S.G", "...", "..."]}
  - kind: ucb_h
    c: 0.01
    label: Frozen reuse
    reuse: {source: *open_grid, freeze: true}
episodes: 2000
seeds: 50
