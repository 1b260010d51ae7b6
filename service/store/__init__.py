"""The database, which is the truth. Small functions by concept, in a caller's transaction.

An arm's runs are a *batch*, which equal arms share, and so are a candidate's runs on the tuning
seeds. Runs belong to no experiment: a batch *uses* those that are stored under its key, and the
rest is cut into *shards*, which workers claim.

On SQLite, writers take turns. On Postgres, a writer locks a shard before an owner, an owner before
an experiment, and an experiment before a run, so that none deadlocks.
"""
