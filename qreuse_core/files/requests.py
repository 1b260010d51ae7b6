"""The body of a request, from an MDP and a table in whatever form the user has them.

The library, the client and the command line all take these options, and all come through here.
"""

import json
from collections.abc import Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, TypedDict, Unpack

from qreuse_core.files.specs import read_mdp, with_files
from qreuse_core.specs.base import Spec, plain
from qreuse_core.specs.errors import Parsed, invalid, parse, under
from qreuse_core.specs.paths import split

_LONGEST_TITLE = 200


class MdpOptions(TypedDict, total=False):
    """Each replaces what the MDP itself says. None leaves that as it is."""

    horizon: int | None
    start: int | str | Sequence[float] | None
    first_id: int | None
    """1 if the ids in the transitions, the table's labels and `start` count from 1."""
    discount: float | None
    continuing: bool | None
    set: Mapping[str, object] | None
    """Any other field by its path in the request, such as `mdp.options.is_rainy`."""


def mdp_document(mdp: object, **options: Unpack[MdpOptions]) -> Any:
    """`mdp` is a spec, a file or a Gymnasium id."""
    fields = _given(options)
    settings = {path.removeprefix("mdp."): value for path, value in fields.pop("set", {}).items()}
    first_id = fields.pop("first_id", None)
    document, folder = read_mdp(mdp) if isinstance(mdp, str | PathLike) else (_as_json(mdp), Path())
    if not isinstance(document, dict):
        raise invalid("give an MDP's spec, the path of a file, or a Gymnasium id")
    if first_id is not None and ("file" in document or document.get("kind") == "sparse"):
        document["first_id"] = first_id
    document = with_files(document, folder) | _as_json(fields)
    if "start" in fields:
        document["start"] = _state(document["start"], document, first_id)
    return with_settings(document, settings)


def table_request(mdp: object, table: object, **options: Any) -> dict[str, Any]:
    """The `mdp` and the `source`. `table` is a source, a file, an array, a dict or a frame.

    Options are `MdpOptions`, the table's `action_names`, `state_names` and `costs`, `ties` for
    `tie_break`, and any other fields of the request.
    """
    fields = _given(options)
    settings = fields.pop("set", {})
    if "ties" in fields:
        fields["tie_break"] = fields.pop("ties")
    of_mdp = _taken(fields, *MdpOptions.__annotations__)
    of_table = _taken(fields, "action_names", "state_names", "state_order", "costs")
    with under("mdp"):
        task = mdp_document(mdp, **of_mdp)
    with under("source"):
        source = with_files(_source(table), Path()) | _as_json(of_table)
    if of_mdp.get("first_id") and source.get("kind") in ("table", "policy"):
        source["first_id"] = of_mdp["first_id"]
    return with_settings({"mdp": task, "source": source, **_as_json(fields)}, settings)


def assessment_document(mdp: object, table: object, **options: Any) -> dict[str, Any]:
    """As `table_request`. `learner` may be just a kind; `alpha`, `gamma` and `epsilon` are its."""
    fields = _with_learner(_given(options))
    if isinstance(table, str | PathLike) and isinstance(mdp, str | PathLike):
        table_name, mdp_name = (Path(file).name[:_LONGEST_TITLE] for file in (table, mdp))
        fields.setdefault("name", f"{table_name} on {mdp_name}")
    return table_request(mdp, table, **fields)


def simulator_request(model: type[Parsed], options: Mapping[str, Any]) -> Parsed:
    """From the same options. It may hold the user's own functions."""
    fields = _with_learner(_given(options))
    settings = {path.removeprefix("mdp."): value for path, value in fields.pop("set", {}).items()}
    return parse(model, with_settings(fields, settings))


def _with_learner(fields: dict[str, Any]) -> dict[str, Any]:
    if (rates := _taken(fields, "alpha", "gamma", "epsilon")) or "learner" in fields:
        learner = fields.get("learner", "q_learning")
        learner = {"kind": learner} if isinstance(learner, str) else _as_json(learner)
        fields["learner"] = learner | rates if isinstance(learner, dict) else learner
    return fields


def _source(table: object) -> Any:
    if isinstance(table, str | PathLike):
        return {"kind": "table", "file": str(table)}
    if isinstance(table, Spec) or (
        isinstance(table, Mapping) and isinstance(table.get("kind"), str)
    ):
        return _as_json(table)
    # Imported here, so that a client which only names a source does not wait for NumPy.
    from qreuse_core.files.tables import source_of

    return source_of(table)


def _state(start: object, mdp: dict[str, Any], first_id: int | None) -> object:
    """A state that is given by its id. An MDP whose file counts from 1 has its ids as names."""
    if type(start) is not int:
        return start
    if str(start) in (mdp.get("state_names") or ()):
        return str(start)
    if first_id and start < first_id:
        raise invalid(f"there is no state {start}, since `first_id` is {first_id}", "start")
    return start - (first_id or 0)


def with_settings(document: dict[str, Any], settings: Mapping[str, object]) -> dict[str, Any]:
    for name, value in settings.items():
        path = split(name)
        node: Any = document
        try:
            for part in path[:-1]:
                if isinstance(node, dict) and node.get(part) is None:
                    node[part] = {}
                node = node[part]
            node[path[-1]] = with_files(_as_json(value), Path())
        except (IndexError, TypeError):
            raise invalid(f"there is no place for {name} in this request") from None
    return document


def _given(options: Mapping[str, object]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _taken(fields: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: fields.pop(name) for name in names if name in fields}


def _as_json(value: object) -> Any:
    return json.loads(json.dumps(value, default=plain))
