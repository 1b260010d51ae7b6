"""Rates of Q-learning that change during a run."""

from typing import Annotated, Self

from pydantic import Discriminator, Field, Tag, model_validator

from qreuse_core.specs.base import Count, Fraction, Spec


class Schedule(Spec):
    """A rate that changes from episode to episode. Give either `decay` or `episodes`."""

    start: Fraction
    """In the first episode."""
    end: Fraction = 0.0
    """Where it stops changing."""
    decay: Fraction | None = None
    """In episode k, from 0, the rate is max(end, start × decay^k)."""
    episodes: Count | None = None
    """The rate runs in a line from `start` to `end` over this many episodes."""

    @model_validator(mode="after")
    def _has_one_shape(self) -> Self:
        if (self.decay is None) == (self.episodes is None):
            raise ValueError("give either `decay`, a factor for each episode, or `episodes`")
        if self.decay is not None and self.end > self.start:
            raise ValueError("a decay only lowers the rate; give an `end` below `start`")
        return self


class Power(Spec):
    """A step size that shrinks with each cell's own visits."""

    power: Annotated[Fraction, Field(gt=0)]
    """ω: the step size is 1 / n^ω at a cell's n-th visit."""


def _form(rate: object) -> str:
    if isinstance(rate, Power) or (isinstance(rate, dict) and "power" in rate):
        return "by visit"
    return "by episode" if isinstance(rate, dict | Schedule) else "number"


_Constant = Annotated[Fraction, Tag("number")]
_ByEpisode = Annotated[Schedule, Tag("by episode")]
StepSize = Annotated[
    _Constant | _ByEpisode | Annotated[Power, Tag("by visit")], Discriminator(_form)
]
Exploration = Annotated[
    _Constant | _ByEpisode,
    Discriminator(
        _form, custom_error_type="rate_form", custom_error_message="give a number or a schedule"
    ),
]
