"""What an experiment is, as frozen models shared by the library, the API, the CLI and storage.

A model checks each field alone. What depends on several fields (does this cell lie in that MDP?)
is checked when `qreuse_core.experiment` prices it.
"""

# Importing these registers the built-in kinds, in the order in which they are listed to users.
from qreuse_core.specs import algorithms, hedge, logs, mdps, packed, sequence, sources

__all__ = ["algorithms", "hedge", "logs", "mdps", "packed", "sequence", "sources"]
