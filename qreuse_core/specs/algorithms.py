"""The learners."""

import math
from functools import lru_cache
from typing import Annotated, ClassVar, Literal

from pydantic import Field

from qreuse_core.registry import ALGORITHMS
from qreuse_core.specs.base import (
    Count,
    Discount,
    Flag,
    Fraction,
    Label,
    NonNegative,
    Number,
    Positive,
    Role,
    Spec,
)
from qreuse_core.specs.errors import Path
from qreuse_core.specs.mdps import MdpSpec
from qreuse_core.specs.paths import Axis
from qreuse_core.specs.reuse import Cell, Reuse, Selector, without
from qreuse_core.specs.schedules import Exploration, StepSize

FailureProbability = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0, lt=1)]
Ceiling = Literal["horizon", "steps_left"]
Tune = Flag | Axis
TuningGrid = dict[str, list[float]]

_BONUS_SCALES = [0.0, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0]
_USUAL_DISCOUNT = 0.99


class Algorithm(Spec):
    """What every kind of algorithm has."""

    name: ClassVar[str]
    own_grid: ClassVar[TuningGrid] = {}
    """What `tune: true` stands for."""
    has_steps: ClassVar[bool] = True
    """Whether it keeps a table for each step of an episode."""
    can_continue: ClassVar[bool] = False
    """Whether it runs on a task that never ends."""
    in_own_units: ClassVar[bool] = False
    """Whether it sees the MDP's own rewards, instead of rewards scaled to [0, 1]."""

    kind: str
    label: Label | None = None
    """By default, a readable name that no other algorithm of the experiment has."""
    role: Role | None = None
    """Its part in the comparison. A `control` is never recommended, and no arm is unless one beats
    the control. By default, an algorithm that shuffles its table is one."""
    tune: Tune = False
    """Paths such as `c` or `reuse.visits`, with the values to try; or true, for the kind's own
    grid. Every combination runs on the tuning seeds, and the best then runs on `seeds`."""

    def default_label(self) -> str:
        if self.reused() is None:
            return self.name
        return f"{self.name} with {'frozen ' if self.is_frozen() else ''}reuse"

    def reused(self) -> Reuse | None:
        """What the algorithm reuses, however that is spelt."""
        return getattr(self, "reuse", None)

    def selectors(self) -> list[tuple[Path, Selector]]:
        """The cells that it names, each with its place in the spec."""
        unknown = reuse.unknown if (reuse := self.reused()) else []
        return [(("reuse", "unknown", number), each) for number, each in enumerate(unknown)]

    def learners(self) -> list[tuple[Path, "Algorithm"]]:
        """Who learns when it runs, with their places in the spec: itself, or a hedge's members."""
        return [((), self)]

    def declared_role(self) -> Role | None:
        reuse = self.reused()
        return self.role or ("control" if reuse and reuse.shuffle else None)

    def is_frozen(self) -> bool:
        return bool((reuse := self.reused()) and reuse.freeze)

    def has_lower_ceiling(self) -> bool | None:
        """None for a kind that has no ceiling."""
        ceiling = getattr(self, "ceiling", None)
        return ceiling and ceiling == "steps_left"

    def own_discount(self, of_task: float) -> float:
        """The γ of its updates."""
        return of_task

    def why_no_table(self) -> str | None:
        return None

    def why_not_hedged(self) -> str | None:
        return None


AlgorithmSpec = Annotated[Algorithm, ALGORITHMS]


def untuned(algorithm: Algorithm) -> Algorithm:
    if algorithm.tune:
        raise ValueError("move `tune` to the outermost algorithm, with paths that lead here")
    return algorithm


class Greedy(Algorithm):
    """A learner that acts on a Q table."""

    tie_break: Literal["random", "first"] = "random"
    """The choice among actions within 1e-9 of the best."""


class Episodic(Greedy):
    """Q-learning with a table for each step, and the step size of Jin et al. (2018)."""

    ceiling: Ceiling = "horizon"
    """The bound on values. `steps_left` is H - h, the most that can still be earned at step h."""


class Optimistic(Episodic):
    """Q-learning with a bonus that has the log term ι."""

    p: FailureProbability = 0.05
    """The failure probability in the log term."""
    iota: NonNegative | None = None
    """The log term ι. By default ln(mK / p), where m cells learn."""

    def log_term(self, learning_cells: int, episodes: int) -> float:
        return self.theorem_log_term(learning_cells, episodes) if self.iota is None else self.iota

    def theorem_log_term(self, learning_cells: int, episodes: int) -> float:
        """ι = ln(mK / p), where m cells learn."""
        return math.log(max(1, learning_cells) * episodes) - math.log(self.p)


_Reuse = Annotated[Reuse | None, Field(description="Start from another Q table.")]
_C = Annotated[NonNegative, Field(description="The scale of the exploration bonus.")]


@ALGORITHMS.register("qreuse_core.learners.hoeffding")
class UcbH(Optimistic):
    """Q-learning with the Hoeffding bonus c √(H³ι / t)."""

    name = "UCB-H"
    own_grid = {"c": _BONUS_SCALES}

    kind: Literal["ucb_h"]
    reuse: _Reuse = None
    c: _C = 0.1


@ALGORITHMS.register("qreuse_core.learners.hoeffding")
class MaxOptimal(Optimistic):
    """UCB-H that starts from Q* with one cell unknown."""

    name = "Max-Optimal"
    condition_fields = ("cell",)
    own_grid = {"c": _BONUS_SCALES}

    kind: Literal["max_optimal"]
    c: _C = 0.1
    iota: NonNegative | None = None
    """The log term ι. By default ln(K / p)."""
    cell: Cell = Field(default_factory=Cell)
    """The unknown cell."""
    freeze: Flag = True
    """The other cells never change: assumption A2."""

    def default_label(self) -> str:
        return self.name if self.freeze else f"{self.name} without A2"

    def reused(self) -> Reuse:
        return _optimal_but_for(self.cell, self.freeze)

    def selectors(self) -> list[tuple[Path, Selector]]:
        return [(("cell",), self.reused().unknown[0])]

    def theorem_log_term(self, learning_cells: int, episodes: int) -> float:
        """The paper uses ln(K / p), with and without assumption A2."""
        return super().theorem_log_term(1, episodes)


@lru_cache
def _optimal_but_for(cell: Cell, freeze: bool) -> Reuse:
    reuse = {"source": {"kind": "optimal"}, "unknown": [dict(cell)], "freeze": freeze}
    return Reuse.model_validate(reuse)


@ALGORITHMS.register("qreuse_core.learners.bernstein")
class UcbB(Optimistic):
    """Q-learning with a Bernstein bonus."""

    name = "UCB-B"
    own_grid = {"c1": [1e-7, 1e-6, 1e-5, 1e-4, 1e-3, 0.01], "c2": [1e-4, 1e-3, 0.01, 0.1, 1.0]}

    kind: Literal["ucb_b"]
    reuse: _Reuse = None
    c1: NonNegative = 0.1
    """The scale of the Bernstein term."""
    c2: NonNegative = 0.1
    """The scale of the Hoeffding term. The smaller of the two terms counts."""


@ALGORITHMS.register("qreuse_core.learners.epsilon_greedy")
class EpsilonGreedy(Episodic):
    """Q-learning from zero, with no bonus and a random action now and then."""

    name = "Epsilon-greedy"
    own_grid = {"epsilon": [0.003, 0.01, 0.03, 0.1, 0.3]}

    kind: Literal["epsilon_greedy"]
    reuse: _Reuse = None
    epsilon: Fraction = 0.1
    """The probability of a uniformly random action."""


@ALGORITHMS.register("qreuse_core.learners.randql")
class RandQl(Greedy):
    """Q-learning that explores by drawing its step sizes (Tiapkin et al. 2023)."""

    name = "RandQL"
    own_grid = {"prior": [0.001, 0.01, 0.03, 0.1, 0.3, 1.0]}

    kind: Literal["randql"]
    ensemble: Annotated[Count, Field(le=1000)] = 10
    """J, the number of tables. It acts on their maximum."""
    prior: Annotated[Positive, Field(ge=1e-9)] | None = None
    """n₀, imagined visits that pay the most. By default 1/S."""
    reuse: _Reuse = None

    def has_lower_ceiling(self) -> bool:
        return True


class OneTable(Greedy):
    """A learner with one table `[S][A]` for all steps."""

    has_steps = False
    can_continue = True

    gamma: Discount | None = None
    """The learner's own discount. By default the task's if that is under 1, and else 0.99."""

    def own_discount(self, of_task: float) -> float:
        return self.gamma or (of_task if of_task < 1 else _USUAL_DISCOUNT)


@ALGORITHMS.register("qreuse_core.learners.q_learning")
class QLearning(OneTable):
    """The textbook loop: Q(s, a) ← Q(s, a) + α (r + γ v - Q(s, a)), in the MDP's own units."""

    name = "Q-learning"
    own_grid = {"alpha": [0.02, 0.1, 0.25, 0.5, 1.0], "epsilon": [0.0, 0.02, 0.1, 0.3]}
    in_own_units = True

    kind: Literal["q_learning"]
    tie_break: Literal["random", "first"] = "random"
    """The choice among equal values. `first` is what `np.argmax` does."""
    alpha: StepSize = 0.1
    """The step size: a number, a schedule, or `{"power": ω}` for 1 / n^ω at the n-th visit."""
    epsilon: Exploration = 0.1
    """The probability of any available action: a number or a schedule."""
    initial: Number | Literal["optimistic"] = 0.0
    """Where cells start, as a cost if the MDP has costs. `optimistic` is the best conceivable."""
    update: Literal["max", "sarsa", "expected"] = "max"
    """v is the next state's best Q, that of the next action, or its mean under the policy."""
    reuse: Annotated[_Reuse, without("rescale", why="q_learning takes the table as it is")] = None

    def default_label(self) -> str:
        name = {"sarsa": "SARSA", "expected": "Expected SARSA"}.get(self.update, self.name)
        return super().default_label().replace(self.name, name)


@ALGORITHMS.register("qreuse_core.learners.optimistic_q")
class OptimisticQ(OneTable):
    """Optimistic Q-learning for tasks that never end (Wei et al. 2020)."""

    name = "Optimistic Q"
    own_grid = {"c": [1e-3, 3e-3, 0.01, 0.03, 0.1, 0.3, 1.0]}

    kind: Literal["optimistic_q"]
    gamma: Annotated[Discount, Field(lt=1)] | None = None
    """The learner's own discount. By default the task's if that is under 1, and else 0.99."""
    c: _C = 0.1
    reuse: _Reuse = None


class Experience(Spec):
    """Start as if each cell of an MDP had already been tried."""

    condition_fields = ("mdp",)

    mdp: MdpSpec | None = None
    """Of the task's shape. By default, the task itself."""
    samples: Count
    """How often each cell was tried; where steps are pooled, each state and action."""


class Planner(Greedy):
    """A learner that plans on a model before each episode."""

    pool_steps: Flag = True
    """Share counts among the steps, if all steps of the MDP are alike. Q-learners cannot."""
    experience: Experience | None = None
    """Reuse a model: start with counts from another MDP."""

    def default_label(self) -> str:
        label = super().default_label()
        return (
            f"{label} {'and' if self.reused() else 'with'} experience" if self.experience else label
        )


_NO_VISITS = without("visits", why="a planner's counts belong to its model, so give `experience`")


@ALGORITHMS.register("qreuse_core.learners.ucbvi")
class Ucbvi(Planner):
    """Optimistic value iteration on the empirical model, before each episode."""

    name = "UCBVI"
    own_grid = {"c": _BONUS_SCALES[:-2]}

    kind: Literal["ucbvi"]
    bonus: Literal["hoeffding", "bernstein"] = "hoeffding"
    """`bernstein` grows with the variance of the next state's value."""
    c: _C = 0.01
    p: FailureProbability = 0.05
    """The failure probability in the log term."""
    ceiling: Ceiling = "horizon"
    """The bound on values. `steps_left` is H - h, the most that can still be earned at step h."""
    reuse: Annotated[_Reuse, _NO_VISITS] = None


@ALGORITHMS.register("qreuse_core.learners.eqo")
class Eqo(Planner):
    """Value iteration on the empirical model with a bonus of c / n (Lee and Oh 2025)."""

    name = "EQO"
    own_grid = {"c": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0]}

    kind: Literal["eqo"]
    c: _C = 1.0
    ceiling: Ceiling = "horizon"
    """The bound on values. `steps_left` is H - h, the most that can still be earned at step h."""
    reuse: Annotated[_Reuse, _NO_VISITS] = None


@ALGORITHMS.register("qreuse_core.learners.rlsvi")
class Rlsvi(Planner):
    """Value iteration on the empirical model, with noisy rewards (Russo 2019)."""

    name = "RLSVI"
    own_grid = {"c": [0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0]}

    kind: Literal["rlsvi"]
    c: NonNegative = 1.0
    """The noise on a reward that was seen n times has the variance c² / (n + 1)."""


@ALGORITHMS.register("qreuse_core.learners.psrl")
class Psrl(Planner):
    """Posterior sampling: the optimal policy of a model drawn before each episode."""

    name = "PSRL"
    own_grid = {"prior": [0.001, 0.01, 0.1, 1.0]}
    can_continue = True

    kind: Literal["psrl"]
    prior: Positive | None = None
    """The Dirichlet prior of each successor. By default 1/S."""
