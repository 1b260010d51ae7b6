"""The database, which is the truth. Small functions by concept, in a caller's transaction.

On SQLite, writers take turns. On Postgres, a writer locks a shard before an owner, and an owner
before an experiment, so that none deadlocks.
"""
