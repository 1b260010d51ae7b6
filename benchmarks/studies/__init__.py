"""How often the answers are right. `python -m benchmarks advice logs intervals` runs them."""
