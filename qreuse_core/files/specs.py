"""Reading a spec, and the files that it names, so that what is run or sent stands alone."""

import re
from collections.abc import Callable
from functools import cache
from os import PathLike
from pathlib import Path
from typing import Any

from qreuse_core.files.documents import read_json
from qreuse_core.files.formats import naming_other_formats
from qreuse_core.files.yaml import read_yaml
from qreuse_core.specs.errors import SpecError, invalid, under

_Importer = Callable[[str, Path, int | None], dict[str, Any]]
_TASKS, _SOURCES = ("sparse", "logged", "packed"), ("table", "policy")
_SPEC_SUFFIXES = ".json", ".yaml", ".yml"
_GYMNASIUM_ID = re.compile(r"[\w/]+-v\d+")


def read_spec(path: str | PathLike[str]) -> dict[str, Any]:
    """The spec in a JSON or YAML file, with the contents of the files that it names."""
    return parse_spec(Path(path).read_bytes(), Path(path))


def parse_spec(data: bytes, origin: Path) -> dict[str, Any]:
    resolved: dict[str, Any] = with_files(_document(data, origin), origin.parent)
    return resolved


def with_files(document: Any, folder: str | PathLike[str]) -> Any:
    """A copy in which each MDP and source that names a `file` has its contents instead."""
    try:
        return _resolved(document, Path(folder), cache(_imported))
    except RecursionError:
        raise invalid("the spec is nested too deeply, or holds itself") from None


def read_mdp(file_or_id: str | PathLike[str]) -> tuple[dict[str, Any], Path]:
    """The spec that a Gymnasium id or a file stands for, and the folder of the files it names."""
    path = Path(file_or_id)
    if not path.exists():
        if not _GYMNASIUM_ID.fullmatch(str(file_or_id)):
            raise invalid(f"{path} is neither a file nor a Gymnasium id, such as FrozenLake-v1")
        return {"kind": "gymnasium", "id": str(file_or_id)}, Path()
    if (suffix := path.suffix.lower()) not in _SPEC_SUFFIXES:
        return {"kind": "packed" if suffix == ".npz" else "sparse", "file": path.name}, path.parent
    mdp = _document(path.read_bytes(), path)
    if "kind" not in mdp and suffix == ".json" and "mdp" not in mdp:
        return {"kind": "sparse", "file": path.name}, path.parent
    if "kind" not in mdp:
        raise invalid(f"{path} holds no MDP; give an object like a spec's `mdp`, with a `kind`")
    return mdp, path.parent


def _document(data: bytes, origin: Path) -> dict[str, Any]:
    with naming_other_formats(data, "a spec in JSON or YAML, or to a CSV of transitions"):
        document = read_json(data) if origin.suffix.lower() == ".json" else read_yaml(data)
        if not isinstance(document, dict):
            raise invalid("a spec is an object with the fields mdp, algorithms and episodes")
    return document


def _resolved(node: Any, folder: Path, importer: _Importer) -> Any:
    if isinstance(node, dict) and "file" in node and node.get("kind") in _TASKS + _SOURCES:
        return _with_contents(node, folder, importer)
    if not isinstance(node, dict | list):
        return node
    copy = node.copy()
    for place, child in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(child, dict | list):
            try:
                copy[place] = _resolved(child, folder, importer)
            except SpecError:
                with under(place):
                    raise
    return copy


def _with_contents(node: dict[str, Any], folder: Path, importer: _Importer) -> dict[str, Any]:
    fields = node.copy()
    file = fields.pop("file")
    first_id = fields.pop("first_id", None) if node["kind"] in _TASKS else None
    if not isinstance(file, str | PathLike) or "\0" in str(file):
        raise invalid("give the file's path, relative to the spec", "file")
    if first_id not in (None, 0, 1):
        raise invalid("give 0 or 1", "first_id")
    path = folder / Path(file).expanduser()
    try:
        if path.exists() and not path.is_file():
            raise invalid("this is no ordinary file")
        contents = importer(node["kind"], path, first_id)
    except OSError as error:
        raise invalid(f"{path}: {error.strerror}", "file") from None
    except SpecError as error:
        raise invalid(f"{path}: {error}", "file") from None
    # The file decides the kind. Its `start` and `costs` are guesses, which the spec may overrule.
    contents = contents | {field: fields.pop(field) for field in {"start", "costs"} & fields.keys()}
    for field in sorted(contents.keys() & fields.keys() - {"kind"}):
        raise invalid(f"the file gives `{field}` too; keep one of them", field)
    return fields | contents


def _imported(kind: str, path: Path, first_id: int | None) -> dict[str, Any]:
    # Imported here, so that a spec without files does not wait for NumPy.
    from qreuse_core.files.tables import read_table
    from qreuse_core.files.transitions import read_transitions
    from qreuse_core.mdps.packed import read_matrix

    if kind == "packed":
        return read_matrix(path)
    if kind in _SOURCES:
        return read_table(path.read_bytes(), pickles=True)
    return read_transitions(path.read_bytes(), first_id=first_id).document()
