"""How often Python collects garbage in our processes."""

import gc

_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def collect_seldom() -> None:
    """By default, imports and large tables would set off one collection after another."""
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
