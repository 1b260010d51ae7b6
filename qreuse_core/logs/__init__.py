"""From experience to a `logged` MDP: counting transitions, and gathering them from a simulator."""
