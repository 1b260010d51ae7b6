"""Statistics and figures: pure functions of run records. The unit of every statistic is the seed."""
