"""A task that is known by playing it. Models propose, and the simulator judges."""
