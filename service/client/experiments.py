"""The client's methods for an experiment's life: submitting, finding, waiting and stopping."""

import io
import math
import time
import uuid
from collections.abc import Iterator, Mapping, Sequence
from os import PathLike
from typing import TYPE_CHECKING, Any, TypeAlias
from urllib.parse import quote

from pydantic import RootModel

from qreuse_core.analysis.reports import UNFINISHED, Status
from qreuse_core.progress import is_watched, progress_bar
from service.client.errors import ClientError
from service.client.transport import Transport
from service.models import DryRun, Experiment, ExperimentPage, ListedExperiment

if TYPE_CHECKING:
    from qreuse_core.specs.experiment import ExperimentSpec

Spec: TypeAlias = "ExperimentSpec | Mapping[str, Any] | str | PathLike[str]"
"""A spec, or the JSON or YAML file that holds one."""
Ref = str | ListedExperiment
"""An experiment, or its id."""

_Document = RootModel[dict[str, Any]]


class Experiments(Transport):
    def submit(
        self, spec: Spec, *, idempotency_key: str | None = None, fresh: bool = False
    ) -> Experiment:
        """Queue an experiment. With `fresh`, it simulates even the runs that the service holds."""
        return self._queue("/experiments", _standing_alone(spec), idempotency_key, fresh)

    def run(self, spec: Spec, *, progress: bool = False, fresh: bool = False) -> Experiment:
        """Submit it, and return it once it has ended, however it ended."""
        return self.wait(self.submit(spec, fresh=fresh), progress=progress)

    def assess(
        self,
        mdp: object,
        table: object,
        *,
        episodes: int,
        idempotency_key: str | None = None,
        fresh: bool = False,
        **options: object,
    ) -> Experiment:
        """Queue the experiment that says whether a table helps, as `qreuse_core.assess` runs it."""
        from qreuse_core.files.requests import assessment_document

        document = assessment_document(mdp, table, episodes=episodes, **options)
        return self._queue("/assessments", document, idempotency_key, fresh)

    def rerun(
        self, experiment: Ref, *, seeds: int | Sequence[int] | None = None, fresh: bool = False
    ) -> Experiment:
        """Queue its spec again, perhaps with other seeds."""
        document = self._spec_document(experiment) | ({} if seeds is None else {"seeds": seeds})
        return self._queue("/experiments", document, None, fresh)

    def dry_run(self, spec: Spec) -> DryRun:
        """Check and price an experiment, without queueing it."""
        return self._price("/experiments", _standing_alone(spec))

    def dry_run_assessment(
        self, mdp: object, table: object, *, episodes: int, **options: object
    ) -> DryRun:
        from qreuse_core.files.requests import assessment_document

        document = assessment_document(mdp, table, episodes=episodes, **options)
        return self._price("/assessments", document)

    def get(self, experiment: Ref) -> Experiment:
        return self._call(Experiment, "GET", path(experiment))

    def wait(
        self, experiment: Ref, *, timeout: float = math.inf, progress: bool = False
    ) -> Experiment:
        """Return it once it has ended, however it ended, or raise `TimeoutError`."""
        deadline = time.monotonic() + timeout
        with progress_bar(None, shown=progress and is_watched()) as bar:
            while True:
                seconds = min(0.5 if progress else 30, max(0, deadline - time.monotonic()))
                # The arms may hold whole tables, so they are fetched only at the end.
                query = {"wait": seconds, "arms": False}
                latest = self._call(Experiment, "GET", path(experiment), query=query)
                if latest.status not in UNFINISHED:
                    return latest.model_copy(update={"arms": self.get(experiment).arms})
                bar.total, bar.n = latest.progress.runs_total, latest.progress.runs_done
                bar.set_description(latest.status)
                if time.monotonic() >= deadline:
                    raise TimeoutError(f"experiment {latest.id} is still {latest.status}")

    def experiments(
        self,
        *,
        status: Status | Sequence[Status] | None = None,
        owner: str | None = None,
        tag: str | None = None,
        q: str | None = None,
    ) -> Iterator[ListedExperiment]:
        """Newest first, a page at a time. `q` is text to find in the name, the owner or a tag."""
        query: dict[str, object] = {"status": status, "owner": owner, "tag": tag, "q": q}
        while True:
            page = self._call(ExperimentPage, "GET", "/experiments", query=query | {"limit": 200})
            yield from page.items
            if page.next_cursor is None:
                return
            query["cursor"] = page.next_cursor

    def spec(self, experiment: Ref) -> "ExperimentSpec":
        """It opens even where its plugins are missing."""
        from qreuse_core.specs.stored import read_stored

        return read_stored(self._spec_document(experiment))

    def cancel(self, experiment: Ref) -> Experiment:
        return self._call(Experiment, "POST", path(experiment, "cancel"))

    def resume(self, experiment: Ref) -> Experiment:
        return self._call(Experiment, "POST", path(experiment, "resume"))

    def delete(self, experiment: Ref) -> None:
        self._send(io.BytesIO(), "DELETE", path(experiment))

    def _spec_document(self, experiment: Ref) -> dict[str, Any]:
        return self._call(_Document, "GET", path(experiment, "spec")).root

    def _price(self, route: str, document: object) -> DryRun:
        return self._call(DryRun, "POST", route, document=document, query={"dry_run": True})

    def _queue(self, route: str, document: object, key: str | None, fresh: bool) -> Experiment:
        """Retries share one key, so they never make a second experiment."""
        headers, query = {"Idempotency-Key": key or uuid.uuid4().hex}, {"fresh": fresh or None}
        return self._call(
            Experiment, "POST", route, document=document, headers=headers, query=query
        )


def path(experiment: Ref, *parts: object) -> str:
    public_id = experiment if isinstance(experiment, str) else experiment.id
    if "/" in public_id or not public_id.strip("."):  # It would name another route.
        raise ClientError("give an experiment's id")
    return "/".join(["/experiments", quote(public_id, safe=""), *map(str, parts)])


def _standing_alone(spec: Spec) -> object:
    """With the contents of the files that it names, since the service reads no paths."""
    from qreuse_core.files.specs import read_spec, with_files

    return read_spec(spec) if isinstance(spec, str | PathLike) else with_files(spec, ".")
