# The paper's unknown cell is at the first step. Does a later one cost more?
# The cell is "left" in the last state, which the optimal policy meets at every step.
name: An unknown cell at a later step
mdp: {kind: chain, states: 3, horizon: 3, start: 2}
algorithms:
  - kind: max_optimal
    label: Algorithm 1
    cell: {step: 0, state: 2, action: 0}
episodes: 500
seeds: 50
sweep:
  - algorithms.0.cell.step: [0, 1, 2]
