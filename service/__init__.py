"""The HTTP API, its store, and the command line. Only `service.client` is public."""
