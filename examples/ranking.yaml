name: Does reuse with a Q-learner beat the best planner from scratch?
# The table is the Q* of a task whose moves have drifted by 10%. Every arm is tuned.
mdp: {kind: river_swim, horizon: 20}
algorithms:
  - {kind: ucb_h, ceiling: steps_left, tune: true}
  - kind: ucb_h
    label: UCB-H, capped by the table
    ceiling: steps_left
    tune: true
    reuse:
      source: {kind: optimal, mdp: {kind: perturbed, transitions: 0.1}}
      cap: true
  - {kind: ucb_b, ceiling: steps_left, tune: true}
  - {kind: epsilon_greedy, tune: true}
  - {kind: q_learning, tune: true}
  - {kind: optimistic_q, tune: true}
  - {kind: randql, tune: true}
  - {kind: ucbvi, ceiling: steps_left, tune: true}
  - {kind: ucbvi, bonus: bernstein, ceiling: steps_left, tune: true, label: UCBVI with Bernstein}
  - {kind: eqo, ceiling: steps_left, tune: true}
  - {kind: rlsvi, tune: true}
  - {kind: psrl, tune: true}
episodes: 1000
seeds: 30
tuning_seeds: 10
sweep:
  mdp:
    - {kind: river_swim, horizon: 20}
    - {kind: deep_sea, size: 8}
    - {kind: gridworld, horizon: 12, slip: 0.1, layout: [S..., .##., .X.., ...G]}
    - {kind: garnet, states: 10, actions: 3, branching: 3, horizon: 8, seed: run}
