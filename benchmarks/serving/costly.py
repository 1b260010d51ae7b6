"""Small or oversized input that is costly to read: each should be answered or refused quickly."""

import json
import os
import subprocess
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import httpx
import numpy as np
import psutil

from benchmarks.serving.probes import deployment, megabytes, report, sampled, timed
from benchmarks.workloads import PAPER
from tests.stack import QREUSE, stop_process

# Beyond the idle process. Twice the target, so that a miss is measured and still harms nothing.
_CAP_BYTES = 10**9
_BODY_BYTES = 32 * 2**20 - 1000
_DRY_RUN = "/v1/experiments?dry_run=true"

_MERGES = "a0: &a0 {x: 1}\n" + "".join(
    f"a{n + 1}: &a{n + 1} {{<<: [*a{n}, *a{n}]}}\n" for n in range(26)
)
_ALIASES = f"a: &a {'x' * 8000}\nb: &b [{'*a,' * 350}]\nc: [{'*b,' * 350}]"


def measure() -> None:
    with deployment() as stack:
        for what, route, body in _requests():
            # A new process each time, since one keeps much of the memory that it has freed.
            api, _ = _fresh_api(stack)
            _post(stack, api.pid, what, route, body.encode())
            stop_process(api)

        api, idle = _fresh_api(stack)
        for what, route in _readings(stack):
            _post(stack, api.pid, what, route, None)

        files = {"a small spec": json.dumps(PAPER), "merge keys": _MERGES, "aliases": _ALIASES}
        for what, text in files.items():
            (file := stack.folder / "spec.yaml").write_text(text)
            _read(stack, f"`qreuse run --dry-run`, {len(text):,} bytes of YAML: {what}", file, idle)


def _fresh_api(stack: Any) -> tuple[Any, Any]:
    """Its process, and its memory when idle."""
    api = stack.serve(workers=0)
    stack.http.post(_DRY_RUN, json=PAPER).raise_for_status()
    return api, psutil.Process(api.pid).memory_info()


def _requests() -> Iterator[tuple[str, str, str]]:
    keys = ",".join(f'"{number:x}":0' for number in range(2_500_000))
    yield "2.5 million unknown keys", _DRY_RUN, f"{{{keys}}}"
    yield "1.9 million algorithms", _DRY_RUN, _paper(algorithms=[{"kind": "ucb_h"}] * 1_900_000)
    yield "32 MiB of []", _DRY_RUN, f"[{_filled('[],')}[]]"
    yield "3.5 million seeds", _DRY_RUN, _paper(seeds=list(range(3_500_000)))

    reuse = {"source": {"kind": "optimal"}, "unknown": [{"state": 0}] * 10_000}
    sweep = {"algorithms.0.c": [number / 1000 for number in range(1000)]}
    selectors = _paper(algorithms=[{"kind": "ucb_h", "reuse": reuse}], sweep=sweep)
    yield "10,000 selectors × 1,000 sweep points", _DRY_RUN, selectors

    rows = ["S" + "F" * 99, *["F" * 100] * 98, "F" * 99 + "G"]
    lake = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 10, "options": {"desc": rows}}
    holes = {"mdp.options.desc.1": ["F" * at + "H" + "F" * (99 - at) for at in range(100)]}
    lakes = _paper(mdp=lake, algorithms=[{"kind": "ucb_h"}], sweep=holes, seeds=1)
    yield "a 100 × 100 lake with a row swept over 100 values", _DRY_RUN, lakes

    for name, field in ("margins", "algorithms.0.reuse.margin"), ("MDPs", "mdp.slip"):
        points = {field: [number / 1000 for number in range(200)]}
        selectors = _paper(algorithms=[{"kind": "ucb_h", "reuse": reuse}], sweep=points)
        yield f"10,000 selectors × 200 {name}", _DRY_RUN, selectors

    shares = [number / 1000 for number in range(500)]
    taxi = {"kind": "gymnasium", "id": "Taxi-v4", "options": {"is_rainy": True}}
    rains = _paper(
        mdp=taxi,
        algorithms=[{"kind": "ucb_h"}],
        sweep={"mdp.options.rainy_probability": shares},
        seeds=1,
    )
    yield "Taxi's rain swept over 500 values", _DRY_RUN, rains
    ring = [
        {
            "state": at // 2,
            "action": at % 2,
            "next_state": (at + 1) % 80_000,
            "probability": 1,
            "reward": at % 2,
        }
        for at in range(160_000)
    ]
    drifting = {
        "kind": "ucb_h",
        "reuse": {"source": {"kind": "optimal", "mdp": {"kind": "perturbed"}}},
    }
    drifts = {"algorithms.0.reuse.source.mdp.rewards": shares[:100]}
    large = {"kind": "sparse", "horizon": 2, "rows": ring}
    yield (
        "a source swept 100 times on 160,000 rows",
        _DRY_RUN,
        _paper(mdp=large, algorithms=[drifting], sweep=drifts, seeds=1),
    )

    values = np.random.default_rng(0).random((270_000, 4))
    by_pair = "".join(f"{s},{a},{values[s, a]}\n" for s, a in np.ndindex(values.shape))
    yield (
        f"{len(by_pair) >> 20} MiB of state,action,q",
        "/v1/tables/import",
        f"state,action,q\n{by_pair}",
    )
    by_state = json.dumps(
        {state: dict(enumerate(row)) for state, row in enumerate(values.tolist())}
    )
    yield f"{len(by_state) >> 20} MiB of a table in JSON", "/v1/tables/import", by_state
    yield "32 MiB of [] as a table", "/v1/tables/import", f"[{_filled('[],')}[]]"
    yield "2.5 million keys as a table", "/v1/tables/import", f"{{{keys}}}"
    yield "32 MiB of zeros as a table's CSV", "/v1/tables/import", _filled("0,0,0,0\n")


def _readings(stack: Any) -> Iterator[tuple[str, str]]:
    tables = [
        {"kind": "table", "q": each.tolist()}
        for each in np.random.default_rng(0).random((4, 4000, 4))
    ]
    spec = {
        "mdp": {"kind": "garnet", "states": 4000, "actions": 4, "branching": 1, "horizon": 2},
        "algorithms": [{"kind": "ucb_h", "reuse": {"source": tables[0]}}],
        "sweep": [{"algorithms.0.reuse.source": tables}, {"algorithms.0.c": list(range(50))}],
    }
    yield "the status of 4 tables swept over 200 arms", stack.submit(PAPER | spec)
    many = {"algorithms": [{"kind": "ucb_h"}], "sweep": {"algorithms.0.c": list(range(1000))}}
    yield "a plot of 1,000 arms", f"{stack.submit(PAPER | many)}/plot"


def _paper(**changes: object) -> str:
    return json.dumps(PAPER | changes, separators=(",", ":"))


def _filled(piece: str) -> str:
    return piece * (_BODY_BYTES // len(piece))


def _post(stack: Any, api: int, what: str, route: str, body: bytes | None) -> None:
    with httpx.Client(base_url=stack.url, timeout=120, trust_env=False) as monitor:
        health: Callable[[], float] = partial(timed, lambda: monitor.get("/healthz"))
        with megabytes(api) as peak, sampled(health) as pauses:
            answer = stack.http.request("POST" if body else "GET", route, content=body)
    cost = f"{answer.elapsed.total_seconds():.2f} s, +{max(peak) - peak[0]:.0f} MB"
    report(what, f"{answer.status_code} in {cost}, /healthz at worst {max(pauses):.2f} s")


def _read(stack: Any, what: str, file: Path, idle: Any) -> None:
    began, command = time.perf_counter(), [QREUSE, "run", "--dry-run", str(file)]
    environment = stack.env | {"QREUSE_URL": stack.url}
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, env=environment, stdout=quiet, stderr=quiet) as process:
        _cap(process.pid, idle.data)
        with megabytes(process.pid) as peak:
            # Not yet reaped, so that the last sample still finds it.
            os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOWAIT)
    seconds = time.perf_counter() - began
    report(what, f"exit {process.returncode} in {seconds:.2f} s, {max(peak):.0f} MB in all")


def _cap(pid: int, idle_bytes: int) -> None:
    psutil.Process(pid).rlimit(psutil.RLIMIT_DATA, (idle_bytes + _CAP_BYTES,) * 2)
