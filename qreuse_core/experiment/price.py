"""What work is expected to cost.

No run depends on a price. Prices set limits, shards and turns, and how many seeds `auto` stands
for. That number is written into the spec that is stored, so a new price changes only new work.
"""

from typing import NamedTuple


class Price(NamedTuple):
    setup_seconds: float = 0.0
    """Paid once by runs that follow one another."""
    run_seconds: float = 0.0
    memory_bytes: float = 0.0
    steps: int = 0

    def plus(self, other: "Price") -> "Price":
        """Of both, held in memory together."""
        return self.then(other)._replace(memory_bytes=self.memory_bytes + other.memory_bytes)

    def then(self, other: "Price") -> "Price":
        """Of one after the other."""
        return Price(
            self.setup_seconds + other.setup_seconds,
            self.run_seconds + other.run_seconds,
            max(self.memory_bytes, other.memory_bytes),
            self.steps + other.steps,
        )

    def in_every_run(self) -> "Price":
        return self._replace(setup_seconds=0.0, run_seconds=self.setup_seconds + self.run_seconds)
