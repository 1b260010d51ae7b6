"""From experience to a `logged` MDP: counting transitions."""
