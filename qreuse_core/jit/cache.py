"""Where compiled kernels are kept."""

import hashlib
import os
import shutil
import time
from contextlib import suppress
from functools import cache
from importlib.metadata import version
from pathlib import Path

from platformdirs import user_cache_path

# Another installed version may share the cache, so its kernels are given a while to be used again.
_UNUSED_CACHE_SECONDS = 7 * 24 * 3600


@cache
def cache_folder() -> Path:
    # NUMBA_CACHE_DIR may hold other programs' files, so ours get a folder of their own in it.
    shared = os.environ.get("NUMBA_CACHE_DIR")
    root = Path(shared) / "qreuse" if shared else user_cache_path("qreuse")
    return prepare_cache(root, compiled_source_digest(Path(__file__).parents[1]))


def compiled_source_digest(package: Path) -> str:
    """Of numba's version, and of the modules that kernels take their code and constants from.

    Those are this package, the learners, and whatever imports this package. A test holds kernels
    to them, since numba builds a constant's value into the machine code.
    """
    digest = hashlib.sha256(version("numba").encode())
    for path in sorted(package.rglob("*.py")):
        source = path.read_bytes()
        if path.parent.name in ("jit", "learners") or b"from qreuse_core.jit" in source:
            digest.update(source)
    return digest.hexdigest()[:16]


def prepare_cache(root: Path, digest: str) -> Path:
    """Make the folder for this source, and remove those that have gone unused.

    Numba's own check would miss a change to a function that a kernel calls in another file.
    """
    folder = root / digest
    with suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        folder.touch()
        for other in root.glob("[0-9a-f]" * len(digest)):
            if other.stat().st_mtime < time.time() - _UNUSED_CACHE_SECONDS:
                shutil.rmtree(other)
    return folder


def variant_folder(kernel: str, signature: str) -> Path:
    return cache_folder() / f"{kernel}-{hashlib.sha256(signature.encode()).hexdigest()[:16]}"


def has_a_learner() -> bool:
    return any(cache_folder().rglob("episodes.*.nbi"))
