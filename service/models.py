"""What the API answers with, beside the core's reports. The client reads the same models."""

from datetime import datetime

from qreuse_core.analysis.reports import Arm, Report, Status

END_MARK = "Qreuse-End-Mark"
"""The header that names text to follow a download, by which the caller knows that it is whole."""


class Progress(Report):
    """How many of the runs have finished, those of tuning included."""

    runs_done: int
    runs_total: int
    fraction: float
    runs_reused: int = 0
    """Of those done, how many another arm or experiment had, so that they were not simulated."""


class Failure(Report):
    """Why an experiment failed."""

    code: str
    """`run_failed`, `plugin_failed`, `worker_lost` or `engine_changed`."""
    detail: str


class ListedExperiment(Report):
    """An experiment, without its arms."""

    id: str
    name: str
    tags: list[str]
    owner: str
    """The name of the token that submitted it; `local` without auth."""
    status: Status
    created_at: datetime
    started_at: datetime | None
    finished_at: datetime | None
    progress: Progress
    error: Failure | None
    engine_version: int
    notes: list[str]
    """What was adjusted in the MDP, and whether the experiment lacks a worker."""
    running_seconds: float | None = None
    """For how long some worker was busy with its finished runs. Time spent waiting is left out."""
    stalled: bool = False
    """Whether it is unfinished and no live worker can go on with it. Its last note says why."""


class Experiment(ListedExperiment):
    """An experiment, with its arms."""

    arms: list[Arm]
    """Empty with `arms=false`."""


class ExperimentPage(Report):
    """Experiments, newest first. `next_cursor` is null on the last page."""

    items: list[ListedExperiment]
    next_cursor: str | None
    workers: int | None = None
    """How many workers are alive."""
    total: int | None = None
    """How many experiments match, on all pages."""


class DryRun(Report):
    """What an experiment would run, and at what cost."""

    arms: list[Arm]
    notes: list[str]
    runs: int
    steps: int
    """Of all runs, with the training of their sources."""
    estimated_cpu_seconds: float
    runs_left: int | None = None
    cpu_seconds_left: float | None = None
    """Like `runs_left`, without the runs that are stored, once those of tuning all are."""


class RunTotals(Report):
    """One run in a few figures."""

    seed: int
    total_regret: float
    final_regret: float
    last_mistake: int
    min_optimism: float | None
    """The least Q - Q* that a learning cell ever held."""


class RunList(Report):
    """An arm's finished runs, with the seeds in the spec's order."""

    runs: list[RunTotals]


class RunRegret(Report):
    """One run's regret in each episode that was asked for."""

    seed: int
    regret: list[float]


class RunTable(Report):
    """A run's final Q table."""

    q: list[list[list[float | None]]] | list[list[float | None]]
    """`[H][S][A]` or `[S][A]`, in the MDP's own units; null for an unavailable action."""
    visits: list[list[list[int]]]
    """`[H][S][A]`: how often the run visited each cell."""
    state_names: list[str] | None = None
    action_names: list[str] | None = None


class RunVisits(Report):
    """Where a run has been."""

    visits: list[list[list[int]]]
    """`[H][S][A]`: how often it visited each cell."""


class Identity(Report):
    """Who is asking."""

    name: str
    """The owner of what they submit."""
    admin: bool
    """Whether they may cancel, resume and delete anyone's experiments."""
    needs_token: bool
    """If not, everyone is the admin `local`."""


class Health(Report):
    """The process is alive."""

    status: str


class Readiness(Report):
    """The backends answer. `workers` counts the live ones, and may be 0."""

    database: bool
    broker: bool
    workers: int


class FieldError(Report):
    """One field at fault, and what to change."""

    pointer: str
    """A JSON pointer into the body; empty for the whole body, or for a parameter."""
    detail: str
    parameter: str | None = None
    """The query, path or header parameter at fault."""


class Problem(Report):
    """An error, after RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    code: str
    """Stable, for programs to act on."""
    detail: str
    errors: list[FieldError] | None = None
    """With status 422: each field at fault."""
