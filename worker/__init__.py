"""The Celery worker: it claims shards, simulates them and stores their runs."""
