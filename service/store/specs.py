"""Stored specs, as text that holds each long list once, however many arms have it.

The text is `{"spec": …, "parts": [[list, [path, …]], …]}`, with null in the spec at each path.
The spec has its defaults filled in, and under `written`, the fields as they were submitted.
"""

from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, select

from qreuse_core.experiment.plans import Plan
from qreuse_core.specs.errors import Path
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.stored import read_stored
from service.errors import NotFoundError
from service.store.tables import experiments, plugins, specs, tags

Json = dict[str, Any]
_HEADING = {"name", "tags"}
_SHORTEST_PART = 1000


def document(connection: Connection, pk: int, as_written: bool = False) -> Json:
    """The spec as JSON. Earlier releases did not keep what was written, and give all of it."""
    query = select(experiments.c.name, specs.c.text).join(specs)
    if not (stored := connection.execute(query.where(experiments.c.pk == pk)).first()):
        raise NotFoundError("experiment_not_found", "the experiment has just been deleted")
    its_tags = select(tags.c.tag).where(tags.c.experiment == pk).order_by(tags.c.position)
    body = from_json(stored.text)
    for part, paths in body["parts"]:
        for *parents, last in paths:
            reduce(getitem, parents, body["spec"])[last] = part
    written = body["spec"].pop("written", body["spec"])
    heading = {"name": stored.name, "tags": list(connection.scalars(its_tags))}
    return {**heading, **(written if as_written else body["spec"])}


def read(connection: Connection, pk: int) -> ExperimentSpec:
    return read_stored(document(connection, pk))


def plugins_of(connection: Connection, pk: int) -> dict[str, str]:
    """The kinds that it needs, each with the version of the code that it was submitted with."""
    query = select(plugins.c.kind, plugins.c.version).where(plugins.c.experiment == pk)
    return dict(connection.execute(query).all())


def text_of(spec: ExperimentSpec, plan: Plan) -> str:
    """The name and the tags are kept apart, since lists of experiments need them."""
    body = plan.spec.model_dump(mode="json", exclude=_HEADING)
    lists = [(at, part) for path, part in _long_lists(body) for at in (path, ("written", *path))]
    body["written"] = spec.model_dump(mode="json", exclude=_HEADING, exclude_unset=True)
    places = defaultdict[bytes, list[Path]](list)
    for path, part in lists:
        places[part].append(path)
        reduce(getitem, path[:-1], body)[path[-1]] = None  # type: ignore[arg-type, index]
    parts = b",".join(b"[%b,%b]" % (part, to_json(paths)) for part, paths in places.items())
    return (b'{"spec":%b,"parts":[%b]}' % (to_json(body), parts)).decode()


def _long_lists(node: object, path: Path = ()) -> Iterator[tuple[Path, bytes]]:
    """Tables and rows, but not the lists of specs that hold them."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _long_lists(child, (*path, name))
    elif isinstance(node, list) and node and isinstance(node[0], dict) and "kind" in node[0]:
        for index, child in enumerate(node):
            yield from _long_lists(child, (*path, index))
    elif isinstance(node, list) and len(text := to_json(node)) >= _SHORTEST_PART:
        yield path, text
