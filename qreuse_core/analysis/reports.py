"""Results as the library returns them and the API serves them. An undefined figure is null."""

from os import PathLike
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from qreuse_core.analysis.frames import cells, frame
from qreuse_core.files.formats import Learned
from qreuse_core.specs.base import Role

Status = Literal["queued", "running", "succeeded", "failed", "cancelled"]
UNFINISHED: tuple[Status, ...] = ("queued", "running")
Verdict = Literal["better", "worse", "inconclusive"]
Outcome = Literal["winner", "baseline", "control", "undecided"]


class Report(BaseModel):
    model_config = ConfigDict(frozen=True, use_attribute_docstrings=True, defer_build=True)


class Arm(Report):
    """One algorithm at one point of the sweep."""

    index: int
    label: str
    caption: str | None = None
    """For unlabelled algorithms of one kind: the label, with what sets this one apart."""
    params: dict[str, JsonValue]
    """The values of the sweep at its point, by path."""
    unused_params: list[str] = []
    """The paths in `params` that lead only into other algorithms, and say nothing of this arm."""
    repeats: int | None = None
    """The earlier arm that this one is, where their points differ only in `unused_params`."""


class Stat(Report):
    """A figure over the seeds, with the sample standard deviation and an interval for its mean."""

    mean: float
    std: float | None
    ci_low: float | None
    ci_high: float | None
    median: float
    min: float
    max: float


class ReuseSummary(Report):
    """The reused table against Q*: means over the seeds."""

    known_cells: float
    max_error: float | None
    underestimated_cells: float | None
    """Null, like `max_error`, for a learner whose own γ or table makes Q* no yardstick."""
    source_regret: float | None
    """The total regret of training a `trained` source."""


class TuningCandidate(Report):
    params: dict[str, JsonValue]
    total_regret: Stat | None
    """On the tuning seeds that have finished."""
    score: float | None = None
    """Their mean, where tuning goes by it."""


class Tuning(Report):
    chosen: dict[str, JsonValue] | None
    """The winning values, by path. Null until every candidate has finished."""
    candidates: list[TuningCandidate]


class Finding(Report):
    """Something that a careful colleague would point out."""

    code: str
    """Stable, for programs to act on."""
    arms: list[int]
    detail: str


class Style(Report):
    """How figures draw an arm, whichever others they show."""

    colour: int = 0
    """From 0 to 6."""
    line: int = 0
    """0 is solid, 1 dashed, 2 dash-dotted and 3 dotted."""
    panel: int = 0


class Axis(Report):
    """A field that varies, against which total regret can be drawn."""

    path: str
    name: str
    tuned: bool
    condition: bool = False
    """Whether it changes what the user faces, as opposed to what they choose."""
    values: list[str]
    """Each in a few characters."""


class ArmSummary(Arm):
    name: str = ""
    """Its label, with the swept values that tell it from the other arms."""
    algorithm: int = 0
    """Its index in the spec's `algorithms`."""
    style: Style = Style()
    runs: int
    start_value: float | None = None
    """The mean V* at the start. An episode's expected return is this minus its regret."""
    random_regret: float | None = None
    """An episode's regret under uniformly random actions: a yardstick in the MDP's units."""
    total_regret: Stat | None = None
    final_regret: Stat | None = None
    """The mean over the last tenth of the episodes."""
    policy_regret: Stat | None = None
    """What the greedy policy of the last table loses from the start, exactly."""
    mean_reward: Stat | None = None
    """On a continuing task, the reward a step, or with `costs`, the cost."""
    costs: bool = False
    last_mistake: Stat | None = None
    """The last episode with regret, or 0."""
    growth_exponent: float | None = None
    """The log-log slope of cumulative regret over the second half: 0 is converged, 1 linear."""
    episodes_to_threshold: int | None = None
    """The end of the first bin from which mean regret stays at or under the threshold."""
    episodes_to_settle: int | None = None
    """The same, for a tenth of `random_regret`, so that the MDP's units do not matter."""
    optimism_violation_rate: float | None = None
    """The share of runs in which a learning cell fell below Q*."""
    bound: float | None = None
    """The leading term, with no constant, of a theorem that covers the arm."""
    reuse: ReuseSummary | None = None
    tuning: Tuning | None = None
    task_regret: list[Stat] | None = None
    """In a sequence, the total regret on each task."""
    shares: list[float] | None = None
    """In a hedge, the mean share of the episodes that each learner played."""
    learners: list[str] | None = None
    """In a hedge, their labels."""


class Summary(Report):
    status: Status
    level: float
    arms: list[ArmSummary]
    findings: list[Finding] = []
    axes: list[Axis] = []
    panels: list[str] = []
    """The title of each panel of the curves' figure, which may be empty."""

    def to_pandas(self) -> Any:
        """A row for each arm, with a column for each swept path, tuned field and figure."""
        hidden = {"index", "label", "caption", "params", "unused_params", "style", "tuning"}
        return frame(
            {"arm": arm.index, "label": arm.label, **cells(arm.params)}
            | arm.model_dump(exclude=hidden)
            | {"tuned": cells((arm.tuning and arm.tuning.chosen) or {})}
            for arm in self.arms
        )


class Band(Report):
    """Means over the seeds, with pointwise intervals, beside `episodes`."""

    mean: list[float]
    ci_low: list[float] | None
    ci_high: list[float] | None


class ArmCurves(Arm):
    runs: int
    episodes: list[int]
    regret: Band | None
    """The mean per episode since the previous point."""
    cumulative: Band | None


class Curves(Report):
    status: Status
    level: float
    arms: list[ArmCurves]


class Mean(Report):
    """Over the seeds, with its interval."""

    mean: float
    ci_low: float | None
    ci_high: float | None


class Comparison(Report):
    """An arm against its baseline, over the seeds that both finished."""

    arm: int
    baseline_arm: int
    pairs: int
    arm_mean: float | None = None
    baseline_mean: float | None = None
    """The two mean total regrets on those seeds."""
    difference: Mean | None = None
    """In total regret, arm minus baseline."""
    regret_ratio: float | None = None
    win_rate: float | None = None
    """The share of seeds with less regret, ties counting half."""
    jumpstart: float | None = None
    """Baseline minus arm, in the first episode's regret."""
    final_gain: float | None = None
    """Baseline minus arm, in final regret."""
    p_value: float | None = None
    """Of the two-sided paired t-test."""
    p_adjusted: float | None = None
    """By Holm's method, over all the distinct tests."""
    verdict: Verdict | None = None
    """Null until the experiment has ended, since peeking inflates false verdicts."""
    final_verdict: Verdict | None = None
    """The same test on final regret, with a correction of its own."""
    reward_verdict: Verdict | None = None
    """On a continuing task, the same test on `mean_reward`."""
    crossing_episode: float | None = None
    """Where the two verdicts oppose each other: where the means would meet at their final rates."""
    seeds_needed: int | None = None
    """For an inconclusive pair: roughly how many new seeds would detect a difference this large."""


class Recommendation(Report):
    """What the runs of one condition speak for."""

    condition: dict[str, str]
    """The swept values that set it apart, each in a few characters."""
    outcome: Outcome
    """`winner`: the arm beats the baseline. `baseline`: no arm is ahead of that. `control`: the arm
    beats the baseline, but no arm beats the control. `undecided`: it may be ahead by luck."""
    arm: int
    name: str
    total_regret: float
    baseline_arm: int
    baseline_name: str
    baseline_regret: float
    """Like `total_regret`, the mean on the seeds that both arms finished."""
    seeds_needed: int | None
    leading_arms: list[int]
    """The arm with the least regret, and those that it does not beat."""
    unbeaten: list[str]
    """The names of the other leading arms."""

    @property
    def saving(self) -> float:
        return 1 - self.total_regret / self.baseline_regret if self.baseline_regret else 0.0


class Way(Report):
    """One way to go on with a table. Its figures are returns an episode, in the task's units."""

    role: Role
    label: str
    learning_return: Mean
    """While it learns."""
    final_return: Mean
    """Of the last table's greedy policy."""
    score: Mean
    """Over the episodes of learning and those `afterwards`."""
    epsilon: float | dict[str, int | float | None] | None = None
    alpha: float | dict[str, int | float | None] | None = None
    gamma: float | None = None
    weight: float | None = None
    level: float | Literal["optimistic"] | None = None
    """The first table is `level` + `weight` × (yours - the mean of its states' best values)."""


class Advice(Report):
    """An assessment's answer."""

    assumed_order: str | None = None
    """How the rows or columns of a table without labels were read."""
    conclusion: str = ""
    ways: list[Way]
    """In the order of the arms."""
    recommended: Role
    """How to start, for one who must learn."""
    recommended_arms: list[int]
    table_helps: bool
    best_table: Role
    """The way with the best `final_return`."""
    optimal_return: float | None
    """What any policy could earn, where the model tells. The learner's γ may keep it from that."""
    may_be_better: Role | None
    """The way with the best score, if only the test kept it from beating the recommended one."""
    episodes: int
    afterwards: int
    costs: bool
    """Whether the figures are costs, of which less is better."""

    def way(self, role: Role) -> Way:
        return next(way for way in self.ways if way.role == role)


class Comparisons(Report):
    status: Status
    level: float
    comparisons: list[Comparison]
    findings: list[Finding] = []
    conclusion: str = ""
    """The recommendations in words. For a sweep, a blank line and a table of them follow."""
    advice: Advice | None = None
    """Of an assessment that has succeeded. It takes the place of the recommendations."""
    recommendations: list[Recommendation] = []
    """One for each condition that has arms to compare."""
    recommended_arms: list[int] = []
    """Those that the conclusion says to use: at most one for each condition."""
    best_arms: list[int] = []
    """Those of them that beat every other arm of their condition."""
    leading_arms: list[int] = []
    """In each condition, the arm with the least regret, and those that it does not beat."""

    def to_pandas(self) -> Any:
        """A row for each comparison."""
        return frame(each.model_dump() for each in self.comparisons)


class Solution(Report):
    """An MDP's optimal values, in its own units."""

    states: int
    actions: int
    horizon: int
    discount: float = 1.0
    continuing: bool = False
    costs: bool = False
    """Whether the values are costs, of which less is better."""
    start: list[float]
    start_value: float
    """V* at the start or, for an average reward, the gain."""
    gain: float | None = None
    """For an average reward, the best one a step. `v` and `q` are then the bias."""
    # Without `fail_fast`, trying the wrong shape first would collect an error for every number.
    v: Annotated[list[list[float]], Field(fail_fast=True)] | list[float]
    """V*, `[H][S]`, or `[S]` on a continuing task."""
    q: Annotated[list[list[list[float | None]]], Field(fail_fast=True)] | list[list[float | None]]
    """Q*, `[H][S][A]`, or `[S][A]` on a continuing task; null for an unavailable action."""
    min_gap: float | None
    """The least positive V* - Q*."""
    notes: list[str]
    state_names: list[str] | None = None
    action_names: list[str] | None = None

    def save_table(self, file: str | PathLike[str], *, first_id: int = 0) -> None:
        """Write Q* as .npy, .csv, .json or .pkl, without the added state where episodes end."""
        self._save("table", file, first_id)

    def save_policy(self, file: str | PathLike[str], *, first_id: int = 0) -> None:
        """Write an optimal action for each state, as .npy, .csv, .json or .pkl."""
        self._save("policy", file, first_id)

    def _save(self, what: Learned, file: str | PathLike[str], first_id: int) -> None:
        import numpy as np

        from qreuse_core.files.tables import Table

        q = np.array(self.q, dtype=np.float64)[..., : len(self.start), :]
        states, actions = (self.state_names or [])[: len(self.start)], self.action_names or []
        table = Table.of_task(q, (states, actions), self.costs, np.inf if self.costs else -np.inf)
        (table.greedy() if what == "policy" else table).save(file, first_id)


class Mistake(Report):
    """A state in which a policy loses."""

    state: int | str
    """By name, if the MDP has names. So are the actions."""
    step: int | None
    """Where the task has steps, the one at which it loses most there."""
    action: int | str
    """The one taken. Of several that tie, the costliest."""
    best_action: int | str
    share: float
    """Of the regret, over all steps."""


class ThinPair(Report):
    state: int | str
    action: int | str
    samples: int
    visits: float
    """How often the policy takes it, in expectation."""


class Evaluation(Report):
    """What a policy earns from the start, in the task's units. A simulator has no optimum."""

    assumed_order: str | None = None
    """How the rows or columns of a table without labels were read."""
    value: float
    """The expected return or cost; for an average reward, that of a step."""
    optimal_value: float | None = None
    regret: float | None = None
    random_regret: float | None = None
    """The regret of uniformly random actions, as a yardstick."""
    costs: bool
    mistakes: list[Mistake] = []
    """The costliest first."""
    interval: list[float] | None = None
    """For a log or a simulator: the ends of a 95% interval for `value`."""
    regret_interval: list[float] | None = None
    """For a log: the same for `regret`, against the optimum of each model that the log allows."""
    unknown_share: float | None = None
    """For a simulator: the share of the steps that were taken in states which the table lacks."""
    thin_share: float | None = None
    """For a log: the share of the policy's steps that rest on pairs with few samples."""
    log_next: list[ThinPair] | None = None
    """For a log: the pairs whose further samples would tell most."""
    notes: list[str]


class StateMap(Report):
    """What a map shows, as a mean over the runs."""

    view: str
    step: int | None
    runs: int
    values: list[list[float]]
    """`[S][A]`: the share of the runs in which the action is greedy, its visits, or its regret."""
    visited: list[bool]
    """For each state, whether any run was there."""
    state_names: list[str] | None
    action_names: list[str] | None
