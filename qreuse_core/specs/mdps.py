"""The kinds of MDP."""

from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field, model_validator

from qreuse_core.registry import MDPS
from qreuse_core.specs.base import (
    Count,
    Discount,
    Flag,
    Fraction,
    Items,
    NonNegative,
    Number,
    Spec,
    TwoOrMore,
    either,
)
from qreuse_core.specs.mdp_parts import (
    IndexOrName,
    Lake,
    Layout,
    Legend,
    MdpSeed,
    Names,
    Rewards,
    Start,
    Transitions,
)


class BaseMdp(Spec):
    """What every kind of MDP has."""

    kind: str


class SingleMdp(BaseMdp):
    """One that a family builds, unlike a sequence, or a plugin's that stands for another."""

    horizon: Annotated[Count | None, Field(examples=[20])] = None
    """Steps an episode. On a continuing task, 100 by default."""
    discount: Discount = 1.0
    """γ: what a reward is worth one step earlier."""
    continuing: Flag | None = None
    """Whether the task never resets. By default, only if γ < 1 and no horizon is known."""
    start: Start | None

    @property
    def steps(self) -> int:
        """The horizon, for a family, which is handed a spec in which it is filled in."""
        assert self.horizon is not None
        return self.horizon

    def known_horizon(self) -> int | None:
        """That of the task itself, for a spec that gives none."""
        return None

    def timed_by(self) -> "SingleMdp":
        """The spec whose horizon, discount and continuing hold: this one, or one inside it."""
        return self


MdpSpec = Annotated[BaseMdp, MDPS]


class MayNameFile(Spec):
    """Such a file is read before the spec is."""

    @model_validator(mode="before")
    @staticmethod
    def _no_file(document: object) -> object:
        if isinstance(document, dict) and "file" in document:
            raise ValueError(
                "`file` is read by the command line, the client and the library, but never by the "
                "service; use one of those, or send what `qreuse import` makes of the file"
            )
        return document


def rewards_or_costs(rows: list[Any]) -> list[Any]:
    if any(row.cost is not None for row in rows) and any(row.reward for row in rows):
        raise ValueError("the rows have both `reward` and `cost`; give only one of these")
    return rows


@MDPS.register("qreuse_core.mdps.chain")
class Chain(SingleMdp):
    """A row of states. Action 1 moves right, any other left; arriving in the last pays 1."""

    kind: Literal["chain"]
    start: Start = "uniform"
    """A state, a probability for each state, or `uniform`."""
    states: Count = 3
    """The length of the row."""
    actions: TwoOrMore = 2
    """The number of actions, all but one of which move left."""
    slip: Fraction = 0.0
    """The probability of the opposite move."""


@MDPS.register("qreuse_core.mdps.river_swim")
class RiverSwim(SingleMdp):
    """A small sure reward downstream, and a large one upstream against the current."""

    kind: Literal["river_swim"]
    start: Start = 0
    """A state, a probability for each state, or `uniform`."""
    states: TwoOrMore = 6
    """The length of the river."""


@MDPS.register("qreuse_core.mdps.deep_sea")
class DeepSea(SingleMdp):
    """A test of deep exploration: only `size` moves to the right in a row pay."""

    kind: Literal["deep_sea"]
    horizon: Count | None = None
    """Always `size`."""
    start: Start = 0
    """A column, a probability for each column, or `uniform`."""
    size: Count
    """The number of columns, and of steps."""
    seed: MdpSeed = 0
    """Decides which action moves right, at each step and state. `run` takes each run's own."""

    def known_horizon(self) -> int:
        return self.size


@MDPS.register("qreuse_core.mdps.gridworld")
class Gridworld(SingleMdp):
    """A grid. Actions 0 to 3 move left, down, right and up; arriving on a goal pays 1."""

    kind: Literal["gridworld"]
    start: Start | None = None
    """By default, uniform over the `S` cells."""
    layout: Layout
    """Rows of `.` free, `#` wall, `S` start, `G` goal and `X` trap: a list, or lines of text."""
    slip: Fraction = 0.0
    """The probability of one of the other three moves."""
    legend: Legend | None = None
    """What the layout's other characters stand for, such as `{"w": "#"}`."""
    terminal_goal: Flag = False
    """Whether reaching a goal ends the episode."""


@MDPS.register("qreuse_core.mdps.garnet")
class Garnet(SingleMdp):
    """A random MDP."""

    kind: Literal["garnet"]
    start: Start = "uniform"
    """A state, a probability for each state, or `uniform`."""
    states: Count
    """The number of states."""
    actions: Count
    """The number of actions."""
    branching: Count
    """The number of successors of each state and action."""
    seed: MdpSeed = 0
    """Decides the transitions and rewards. `run` takes each run's own."""


@MDPS.register("qreuse_core.mdps.tabular")
class Tabular(SingleMdp):
    """An MDP written out as dense tables."""

    kind: Literal["tabular"]
    start: Start = "uniform"
    """A state, a probability for each state, or `uniform`."""
    transitions: Transitions
    """Probabilities, `[S][A][S]` or `[H][S][A][S]`. All 0 makes an action unavailable."""
    rewards: Rewards | None = None
    """`[S]`, `[S][A]`, `[H][S][A]`, or like the transitions. Null makes an action unavailable."""
    costs: Rewards | None = None
    """In place of `rewards`, for a task in which less is better."""
    layout: Literal["SAS", "ASS"] | None = None
    """The axes of the transitions: `SAS`, or `ASS` for `[A][S][S]`. Needed where S = A."""
    paid: Literal["on_arrival", "on_leaving"] | None = None
    """When a reward that is given for each state is paid."""

    _rewards_or_costs = either("rewards", "costs")


class Transition(Spec):
    """One outcome of an action in a state."""

    state: IndexOrName
    """Where the agent is."""
    action: IndexOrName
    """What it does."""
    next_state: IndexOrName
    """Where it may arrive."""
    probability: NonNegative
    """Those of a state and action sum to 1."""
    reward: Number = 0.0
    """What this outcome pays."""
    cost: Number | None = Field(None, exclude_if=lambda cost: cost is None)
    """In place of `reward`, for a task in which less is better."""
    terminal: Flag = False
    """Pay the reward, then end the episode."""


@MDPS.register("qreuse_core.mdps.sparse")
class Sparse(SingleMdp, MayNameFile):
    """An MDP written out as a list of transitions."""

    kind: Literal["sparse"]
    start: Start | None = None
    """A state's index or name, a probability for each state, or by default `uniform`."""
    first_id: Literal[0, 1] | None = None
    """Whether the ids in the rows count from 0 or from 1. Needed where none of them is 0."""
    rows: Annotated[Items[Transition], AfterValidator(rewards_or_costs)]
    """Every outcome of every state and action."""
    state_names: Names | None = None
    """By index. By default, the names in the rows, in order of first appearance."""
    action_names: Names | None = None
    """By index. By default, the names in the rows, in order of first appearance."""


class GymnasiumOptions(Spec):
    """Null leaves an option at the environment's default."""

    is_slippery: Flag | None = None
    """For FrozenLake and CliffWalking."""
    desc: Lake | None = None
    """For FrozenLake: rows of `S` start, `F` frozen, `H` hole and `G` goal."""
    is_rainy: Flag | None = None
    """For Taxi."""
    map_name: Literal["4x4", "8x8"] | None = None
    """For FrozenLake without `desc`."""
    success_rate: Fraction | None = None
    """For a slippery FrozenLake: the probability of the intended move."""
    reward_schedule: Annotated[list[Number], Field(min_length=3, max_length=3)] | None = None
    """For FrozenLake: the rewards for reaching a goal, a hole and ice."""
    rainy_probability: Fraction | None = None
    """For a rainy Taxi: the probability of the intended move."""
    fickle_passenger: Flag | None = None
    """For Taxi. Only false: a fickle passenger is not in the environment's transition table."""


@MDPS.register("qreuse_core.mdps.toy_text")
class Gymnasium(SingleMdp):
    """One of Gymnasium's toy-text environments."""

    kind: Literal["gymnasium"]
    start: Start | None = None
    """By default, the environment's."""
    # A closed list, because `gymnasium.make` imports the module that an id names.
    id: Literal[
        "FrozenLake-v1",
        "FrozenLake8x8-v1",
        "CliffWalking-v1",
        "CliffWalkingSlippery-v1",
        "Taxi-v3",
        "Taxi-v4",
    ]
    """The environment."""
    action_mask: Flag = False
    """For Taxi: whether the actions that its mask forbids are unavailable."""
    options: GymnasiumOptions = Field(default_factory=GymnasiumOptions)
    """The arguments of `gymnasium.make`."""

    def known_horizon(self) -> int | None:
        """The time limit with which Gymnasium registers it."""
        limits = {"FrozenLake-v1": 100, "FrozenLake8x8-v1": 200, "Taxi-v3": 200, "Taxi-v4": 200}
        return limits.get(self.id)


@MDPS.register("qreuse_core.mdps.perturbed")
class Perturbed(SingleMdp):
    """Another MDP, with random changes of a chosen size."""

    kind: Literal["perturbed"]
    horizon: Count | None = None
    """Always that of `mdp`."""
    discount: Discount | None = None  # type: ignore[assignment]
    """By default, that of `mdp`."""
    continuing: Flag | None = None
    """By default, as `mdp`."""
    start: Start | None = None
    """By default, that of `mdp`."""
    mdp: MdpSpec | None = None
    """The original. In a source, it is the experiment's by default."""
    transitions: Fraction = 0.0
    """The share of each move's probability that is dealt at random to the state's successors."""
    rewards: NonNegative = 0.0
    """The most by which a reward changes, within the range of the original's."""
    seed: MdpSeed = 0
    """Decides the changes. `run` takes each run's own."""

    def timed_by(self) -> SingleMdp:
        if not isinstance(self.mdp, SingleMdp):
            return self.model_copy()
        own = self.model_dump(include={"discount", "continuing"}, exclude_none=True)
        return self.mdp.model_copy(update=own).timed_by()


@MDPS.register("qreuse_core.experiment.tasks")
class Sequence(BaseMdp):
    """Tasks of one shape, met in order. They share the episodes evenly; each gets a new learner."""

    kind: Literal["sequence"]
    tasks: Annotated[Items[MdpSpec], Field(max_length=1000)]
    """A `previous` source carries tables from one to the next."""
