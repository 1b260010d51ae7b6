"""Reports as flat DataFrames. pandas is optional, so it is loaded only here, when asked for."""

import json
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from types import ModuleType
from typing import Any


def require_pandas() -> ModuleType:
    try:
        return import_module("pandas")
    except ImportError:
        raise ImportError("to_pandas needs pandas: pip install pandas") from None


def cells(params: Mapping[str, Any]) -> dict[str, Any]:
    """A swept list or object stays one cell, as JSON."""
    return {
        path: json.dumps(value) if isinstance(value, list | dict) else value
        for path, value in params.items()
    }


def frame(rows: Iterable[Mapping[str, Any]]) -> Any:
    """Nested fields are joined by `_`, as in `total_regret_mean`."""
    flat = [dict(_flat(row)) for row in rows]
    columns = dict.fromkeys(name for row in flat for name in row)
    # A null object would otherwise make a column of its own, beside those of its fields.
    nested = {name[:at] for name in columns for at, letter in enumerate(name) if letter == "_"}
    kept = [n for n in columns if n not in nested or any(row.get(n) is not None for row in flat)]
    return require_pandas().DataFrame(flat, columns=kept)


def _flat(node: Any, name: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(node, Mapping | list):
        for key, child in node.items() if isinstance(node, Mapping) else enumerate(node):
            yield from _flat(child, f"{name}_{key}" if name else str(key))
    else:
        yield name, node
