"""Writing the bundle: a zip with all that a reviewer needs to check an experiment."""

import zipfile
from collections.abc import Iterator
from itertools import chain

from pydantic_core import to_json

from qreuse_core.analysis.study import KeptTable, Study
from qreuse_core.exports.episodes import Episodes, Sink, write_array
from qreuse_core.exports.manifest import Manifest, array_name, described, versions

KEPT_TYPES: dict[KeptTable, str] = {"q": "<f8", "visits": "<u4"}

_PANELS = 12
_README = b"""An experiment of qreuse.
`qreuse verify FILE` simulates it again and checks its numbers.
In Python, `qreuse_core.load(FILE)` gives its results.

spec.json          What was run.
manifest.json      Versions, status and notes.
summary.json       Each arm's statistics.
comparison.json    The verdicts and the conclusion.
figure.pdf         The regret curves, in up to 12 panels.
runs.json          Each run's seed and totals, those of tuning included.
regret/arm_N.npy   Every episode's regret, [seeds, episodes], with the seeds as in runs.json.
q/, visits/        With keep_q: the final tables, [seeds, steps, states, actions]; a Q table may
                   have no steps. With keep_q: median, only those of the median run.
"""


class Bundle:
    """Of an experiment that has ended. The arrays are read only as they are written."""

    def __init__(self, study: Study) -> None:
        from qreuse_core.figures import canvas, plots

        self._study, self._episodes, spec = study, Episodes(study), study.spec_document()
        self._keeps_tables = bool(spec.get("keep_q"))
        manifest = {"versions": versions(study.engine_version), "notes": list(study.notes)}
        readable = {
            "spec.json": spec,
            "manifest.json": Manifest.model_validate(
                manifest | {"format": 3, "status": study.status}
            ),
            "summary.json": study.summary(),
            "comparison.json": study.comparison(),
        }
        arms = b",\n".join(to_json(described(runs)) for runs in study.each())
        self._files = {
            "README.txt": _README,
            **{name: _json(document) for name, document in readable.items()},
            "figure.pdf": canvas.image(
                plots.draw(study, {"arms": plots.first_arms(study, _PANELS)}), "pdf"
            ),
            "runs.json": b'{"arms": [\n%s\n]}' % arms,
        }

    def stream(self) -> Iterator[bytes]:
        sink = Sink()
        with zipfile.ZipFile(sink, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for name, content in self._files.items():
                with archive.open(name, "w") as member:
                    member.write(content)
            for arm in self._episodes.seeds:
                regret = self._episodes.write_regret(archive, array_name("regret", arm), arm)
                for _ in chain(regret, self._write_tables(archive, arm)):
                    yield sink.drain()
        yield sink.drain()

    def _write_tables(self, archive: zipfile.ZipFile, arm: int) -> Iterator[None]:
        study = self._study
        for table, dtype in KEPT_TYPES.items() if self._keeps_tables else ():
            if seeds := study.kept_seeds(arm, table):
                shape = len(seeds), *study.kept(arm, seeds[0], table).shape
                parts = (study.kept(arm, seed, table) for seed in seeds)
                yield from write_array(archive, array_name(table, arm), shape, dtype, parts)


def _json(document: object) -> bytes:
    """Indented, unless it holds tables, which that would make several times as large."""
    compact = to_json(document)
    return compact if len(compact) > 2**20 else to_json(document, indent=2)
