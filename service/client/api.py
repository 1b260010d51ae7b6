"""The client, with its methods for results, figures and MDPs.

NumPy, Arrow and the specs load on first use, so that a command which only reads starts quickly.
"""

from pathlib import Path
from typing import TYPE_CHECKING, Any, TypedDict, Unpack

from pydantic import RootModel

from qreuse_core.analysis import reports
from qreuse_core.analysis.frames import require_pandas
from qreuse_core.analysis.keeping import arm_to_keep
from qreuse_core.analysis.options import ComparisonOptions, CurveOptions, SummaryOptions
from qreuse_core.figures.options import (
    FrameOptions,
    MapOptions,
    PlotOptions,
    StateOptions,
    TableFormat,
    TableOptions,
    View,
)
from qreuse_core.files.formats import Learned
from service.client.experiments import Experiments, Ref, path
from service.client.transport import File
from service.models import RunList, RunTable, RunTotals, RunVisits

if TYPE_CHECKING:
    import numpy as np
    import pyarrow as pa
    from numpy.typing import NDArray

    from qreuse_core.files.requests import MdpOptions
    from qreuse_core.plugins.listing import Kinds
    from qreuse_core.specs.assessment import PolicySource
    from qreuse_core.specs.logs import Logged
    from qreuse_core.specs.mdps import Sparse
    from qreuse_core.specs.sources import TableSource


class _Saving(TypedDict, total=False):
    seed: int | None
    first_id: int | None
    format: str | None


class Client(Experiments):
    """A connection to a service: by default, `QREUSE_URL` with `QREUSE_TOKEN`.

    A request that finds the service or its database away is sent again, up to `retries` times.
    A file is saved whole or not at all; by default, in the format of its suffix.
    """

    def summary(self, experiment: Ref, **options: Unpack[SummaryOptions]) -> reports.Summary:
        return self._call(reports.Summary, "GET", path(experiment, "summary"), query=options)

    def curves(self, experiment: Ref, **options: Unpack[CurveOptions]) -> reports.Curves:
        return self._call(reports.Curves, "GET", path(experiment, "curves"), query=options)

    def comparison(
        self, experiment: Ref, **options: Unpack[ComparisonOptions]
    ) -> reports.Comparisons:
        return self._call(reports.Comparisons, "GET", path(experiment, "comparison"), query=options)

    def advice(self, experiment: Ref) -> reports.Advice:
        """An assessment's answer."""
        return self._call(reports.Advice, "GET", path(experiment, "advice"))

    def runs(self, experiment: Ref, arm: int) -> list[RunTotals]:
        return self._call(RunList, "GET", path(experiment, "arms", arm, "runs")).runs

    def regret(self, experiment: Ref, arm: int) -> "NDArray[np.float64]":
        """`[seeds, K]`, for the finished runs, in the order of `runs`."""
        import numpy as np

        with np.load(self._fetch(path(experiment, "export"), format="npz", arm=arm)) as saved:
            return np.asarray(saved[f"arm_{arm}"])

    def q(self, experiment: Ref, arm: int, seed: int) -> "NDArray[np.float64]":
        """A run's final Q table, `[H, S, A]` or `[S, A]`, for a spec with `keep_q`."""
        import numpy as np

        route = path(experiment, "arms", arm, "runs", seed, "q")
        return np.array(self._call(RunTable, "GET", route).q, dtype=np.float64)

    def visits(self, experiment: Ref, arm: int, seed: int | None = None) -> "NDArray[np.uint32]":
        """For a spec with `keep_q`: `[seeds, H, S, A]`, or one run's `[H, S, A]`."""
        import numpy as np

        if seed is None:
            seeds = (run.seed for run in self.runs(experiment, arm))
            return np.array([self.visits(experiment, arm, each) for each in seeds])
        route = path(experiment, "arms", arm, "runs", seed, "visits")
        return np.array(self._call(RunVisits, "GET", route).visits, dtype=np.uint32)

    def save_table(
        self, experiment: Ref, file: File, arm: int | None = None, **options: Unpack[_Saving]
    ) -> None:
        """Save an arm's last Q table as npy, csv or json, in the form of your own.

        By default it is an assessment's best table, or else the recommended arm's, from its run of
        median `policy_regret`.
        """
        self._save(self._learned(experiment, arm, "table"), file, **options)

    def save_policy(
        self, experiment: Ref, file: File, arm: int | None = None, **options: Unpack[_Saving]
    ) -> None:
        """Save the greedy action of that table for each state."""
        self._save(self._learned(experiment, arm, "policy"), file, **options)

    def save_start(
        self, experiment: Ref, file: File, arm: int | None = None, **options: Unpack[_Saving]
    ) -> None:
        """Save the table that an arm starts with; by default, the way that the advice names."""
        arm = self.advice(experiment).recommended_arms[0] if arm is None else arm
        self._save(path(experiment, "arms", arm, "learned", "start"), file, **options)

    def _learned(self, experiment: Ref, arm: int | None, what: Learned) -> str:
        if arm is None:
            arm = arm_to_keep(self.summary(experiment), self.comparison(experiment))
        return path(experiment, "arms", arm, "learned", what)

    def evaluate(self, mdp: object, table: object, **options: Any) -> reports.Evaluation:
        """What a table's greedy policy, or a policy, earns. The options are as for `assess`."""
        from qreuse_core.files.requests import table_request

        document = table_request(mdp, table, **options)
        return self._call(reports.Evaluation, "POST", "/evaluations", document=document)

    def table(self, experiment: Ref) -> "pa.Table":
        """A row for each episode of each run, in Arrow."""
        from pyarrow.parquet import ParquetFile

        return ParquetFile(self._fetch(path(experiment, "export"), format="parquet")).read()

    def to_pandas(self, experiment: Ref) -> Any:
        """The same, as a DataFrame."""
        require_pandas()
        return self.table(experiment).to_pandas()

    def tabulate(
        self, experiment: Ref, format: TableFormat = "markdown", **options: Unpack[TableOptions]
    ) -> str:
        """A row for each arm, with its regrets and verdict; or a `grid` of methods by condition."""
        return self._fetch(path(experiment, "table"), format=format, **options).read().decode()

    def export(self, experiment: Ref, file: File, *, format: str | None = None) -> None:
        """Save every episode's regret as csv, parquet or npz, or the bundle as zip."""
        self._save(path(experiment, "export"), file, format)

    def save(self, experiment: Ref, file: File) -> None:
        """Save the zip that `qreuse_core.load` reads, and that `qreuse verify` checks."""
        self.export(experiment, file, format="zip")

    def plot(
        self,
        experiment: Ref,
        file: File,
        *,
        format: str | None = None,
        **options: Unpack[PlotOptions],
    ) -> None:
        """Save regret against episodes or, as `total`, against `x`: as png, svg or pdf."""
        self._save(path(experiment, "plot"), file, format, arm=options.pop("arms", None), **options)

    def map(
        self,
        experiment: Ref,
        file: File,
        arm: int,
        view: View = "policy",
        *,
        format: str | None = None,
        **options: Unpack[MapOptions],
    ) -> None:
        """Save an arm's policy, visits or regret, state by state."""
        self._save(path(experiment, "arms", arm, "map"), file, format, view=view, **options)

    def map_values(
        self, experiment: Ref, arm: int, view: View = "policy", **options: Unpack[StateOptions]
    ) -> reports.StateMap:
        """The numbers that `map` draws."""
        query = {"format": "json", "view": view, **options}
        return self._call(
            reports.StateMap, "GET", path(experiment, "arms", arm, "map"), query=query
        )

    def solve(self, mdp: object, **options: "Unpack[MdpOptions]") -> reports.Solution:
        """The optimal values of an MDP: a spec, a file or a Gymnasium id."""
        from qreuse_core.files.requests import mdp_document

        return self._call(
            reports.Solution, "POST", "/mdps/solve", document=mdp_document(mdp, **options)
        )

    def plot_mdp(
        self,
        mdp: object,
        file: File,
        *,
        horizon: int | None = None,
        step: int = 0,
        format: str | None = None,
        **frame: Unpack[FrameOptions],
    ) -> None:
        """Save a figure of an MDP's V* and optimal actions."""
        from qreuse_core.files.requests import mdp_document

        self._save(
            "/mdps/plot", file, format, mdp_document(mdp, horizon=horizon), step=step, **frame
        )

    def import_mdp(
        self, file: File, *, horizon: int | None = None, first_id: int | None = None
    ) -> "Sparse | Logged":
        """A CSV of transitions or a log, as an MDP. `first_id` is 1 if its ids count from 1."""
        from qreuse_core.specs.logs import Logged
        from qreuse_core.specs.mdps import Sparse

        query, answer = {"horizon": horizon, "first_id": first_id}, RootModel[Sparse | Logged]
        return self._call(answer, "POST", "/mdps/import", query=query, **_upload(file)).root

    def import_table(self, file: File) -> "TableSource | PolicySource":
        """A Q table or a policy in CSV, `.npy` or JSON, as a source."""
        from qreuse_core.specs.assessment import PolicySource
        from qreuse_core.specs.sources import TableSource

        answer = RootModel[TableSource | PolicySource]
        return self._call(answer, "POST", "/tables/import", **_upload(file)).root

    def kinds(self) -> "Kinds":
        """The algorithms, MDPs and sources that the service knows, with their fields."""
        from qreuse_core.plugins.listing import Kinds

        return self._call(Kinds, "GET", "/kinds")


def _upload(file: File) -> dict[str, object]:
    headers = {"Content-Type": "application/octet-stream"}
    return {"content": Path(file).read_bytes(), "headers": headers}
