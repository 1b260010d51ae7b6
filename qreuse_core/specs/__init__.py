"""What an experiment is, as frozen models shared by the library, the API, the CLI and storage.

A model checks each field alone. What depends on several fields (does this cell lie in that MDP?)
is checked when `qreuse_core.experiment` prices it.
"""
