"""Stored specs. Each is text with a format number, and only this module reads it.

Formats 1 and 2 are the spec's JSON. Format 3 holds each long list once, however many arms have it:
`{"spec": …, "parts": [[list, [path, …]], …]}`, with null in the spec at each path.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any, NamedTuple

from pydantic_core import from_json, to_json
from sqlalchemy import Connection, insert, select, update

from qreuse_core.experiment.planning import Plan
from qreuse_core.specs.errors import Path
from qreuse_core.specs.experiment import ExperimentSpec
from qreuse_core.specs.stored import FIRST_TUNING_SEEDS
from service.errors import NotFoundError
from service.store.rows import insert_rows
from service.store.tables import experiments, plugins, specs, tags

_FORMAT = 3
_HEADING = {"name", "tags"}
_SHORTEST_PART = 1000


class SerialisedSpec(NamedTuple):
    spec: ExperimentSpec
    """As it was submitted."""
    digest: str
    columns: dict[str, object]


def serialise(spec: ExperimentSpec, plan: Plan) -> SerialisedSpec:
    columns = _columns(plan)
    submitted = spec.model_dump_json(include={*_HEADING, "seeds", "tuning_seeds"})
    digest = hashlib.sha256(f"{submitted}{columns['text']}".encode()).hexdigest()
    return SerialisedSpec(spec, digest, columns)


def add(connection: Connection, pk: int, serialised: SerialisedSpec) -> None:
    connection.execute(insert(specs).values(experiment=pk, **serialised.columns))
    rows = [{"position": at, "tag": tag} for at, tag in enumerate(serialised.spec.tags)]
    insert_rows(connection, tags, rows, experiment=pk)


def redesign(connection: Connection, pk: int, plan: Plan) -> None:
    design = plan.design.model_dump_json()
    connection.execute(update(specs).where(specs.c.experiment == pk).values(design=design))


def document(connection: Connection, pk: int) -> dict[str, Any]:
    """The spec as JSON."""
    query = select(experiments.c.name, specs.c.format, specs.c.text).join(specs)
    if not (stored := connection.execute(query.where(experiments.c.pk == pk)).first()):
        raise NotFoundError("experiment_not_found", "the experiment has just been deleted")
    its_tags = select(tags.c.tag).where(tags.c.experiment == pk).order_by(tags.c.position)
    body = from_json(stored.text)
    if stored.format == _FORMAT:
        for part, paths in body["parts"]:
            for *parents, last in paths:
                reduce(getitem, parents, body["spec"])[last] = part
        body = body["spec"]
    elif stored.format == 2:
        body.setdefault("tuning_seeds", FIRST_TUNING_SEEDS)
    return {"name": stored.name, "tags": list(connection.scalars(its_tags)), **body}


def read(connection: Connection, pk: int) -> ExperimentSpec:
    return ExperimentSpec.model_validate(document(connection, pk))


def plugins_of(connection: Connection, pk: int) -> dict[str, str]:
    """The kinds that it needs, each with the version of the code that it was submitted with."""
    query = select(plugins.c.kind, plugins.c.version).where(plugins.c.experiment == pk)
    return dict(connection.execute(query).all())


def is_stored_as(connection: Connection, pk: int, serialised: SerialisedSpec) -> bool:
    """Whether this is the spec that the experiment was submitted with."""
    query = select(specs.c.format, experiments.c.spec_digest).join_from(specs, experiments)
    stored = connection.execute(query.where(experiments.c.pk == pk)).one()
    if stored.spec_digest == serialised.digest:
        return True
    # The digest of an earlier format was taken of other text.
    return (
        stored.format < _FORMAT
        and read(connection, pk).model_dump() == serialised.spec.model_dump()
    )


def _columns(plan: Plan) -> dict[str, object]:
    """The name and the tags are kept apart, since lists of experiments need them."""
    body = plan.spec.model_dump(mode="json", exclude=_HEADING)
    places = defaultdict[bytes, list[Path]](list)
    for path, part in list(_long_lists(body, ())):
        places[part].append(path)
        reduce(getitem, path[:-1], body)[path[-1]] = None  # type: ignore[arg-type, index]
    parts = b",".join(b"[%b,%b]" % (part, to_json(paths)) for part, paths in places.items())
    text = b'{"spec":%b,"parts":[%b]}' % (to_json(body), parts)
    return {"format": _FORMAT, "text": text.decode(), "design": plan.design.model_dump_json()}


def _long_lists(node: object, path: Path) -> Iterator[tuple[Path, bytes]]:
    """Tables and rows, but not the lists of specs that hold them."""
    if isinstance(node, dict):
        for name, child in node.items():
            yield from _long_lists(child, (*path, name))
    elif isinstance(node, list) and node and isinstance(node[0], dict) and "kind" in node[0]:
        for index, child in enumerate(node):
            yield from _long_lists(child, (*path, index))
    elif isinstance(node, list) and len(text := to_json(node)) >= _SHORTEST_PART:
        yield path, text
