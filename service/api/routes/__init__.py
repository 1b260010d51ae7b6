"""A router for each resource. A route's function name is its stable operation id."""
