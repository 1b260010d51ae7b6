"""The kinds of source. Each gives its outline and price, and its table for a seed.

A source asks its caller to solve and to train, so sources nest without knowing how that is done.
"""

from functools import reduce
from typing import Any, NamedTuple, Protocol

import numpy as np

from qreuse_core.engine.price import Price
from qreuse_core.engine.streams import Streams
from qreuse_core.mdps.arranging import arranged
from qreuse_core.mdps.model import Floats, Mdp, Outline
from qreuse_core.mdps.solver import SolvedMdp
from qreuse_core.registry import SOURCES
from qreuse_core.specs import sources
from qreuse_core.specs.errors import invalid, under
from qreuse_core.specs.mdps import BaseMdp
from qreuse_core.specs.reuse import Reuse, Source
from qreuse_core.transfer.maps import check_alike
from qreuse_core.transfer.merging import Merger


class Quote(NamedTuple):
    outline: Outline
    price: Price
    written: tuple[tuple[Floats, Outline], ...] = ()
    """The tables in it that the user wrote, each as [S, A] or [H, S, A], with its outline."""


class Table(NamedTuple):
    q: Floats
    """[H, S, A], in the source's own units."""
    outline: Outline
    training_regret: float | None = None


class Appraiser(Protocol):
    """What a source may ask while it is priced. An MDP of None is the target."""

    @property
    def target(self) -> Outline: ...

    @property
    def reuse(self) -> Reuse: ...

    @property
    def in_sequence(self) -> bool: ...

    def solving(self, mdp: BaseMdp | None) -> Quote: ...

    def training(self, source: sources.TrainedSource) -> Quote: ...

    def quote(self, source: Source) -> Quote: ...

    def array(self, source: sources.TableSource) -> Floats:
        """`as_array`, remembered."""


class Supplier(Protocol):
    """What a source may ask in a run."""

    @property
    def target(self) -> Outline: ...

    @property
    def reuse(self) -> Reuse: ...

    @property
    def earlier(self) -> Merger:
        """The learner's final tables on the earlier tasks of a sequence."""

    def solved(self, mdp: BaseMdp | None) -> SolvedMdp: ...

    def trained(self, source: sources.TrainedSource, streams: Streams) -> tuple[Table, Mdp]: ...


class SourceCode(Protocol):
    def quote(self, spec: Any, appraiser: Appraiser) -> Quote: ...

    def table(self, spec: Any, supplier: Supplier, streams: Streams) -> Table | None:
        """None if it has no table yet, so that the learner starts from scratch."""


def code_of(source: Source) -> SourceCode:
    code: SourceCode = SOURCES.code(source.kind)
    return code


class Optimal:
    @staticmethod
    def quote(spec: sources.OptimalSource, appraiser: Appraiser) -> Quote:
        return appraiser.solving(spec.mdp)

    @staticmethod
    def table(spec: sources.OptimalSource, supplier: Supplier, streams: Streams) -> Table:
        solved = supplier.solved(spec.mdp)
        return _where_available(Table(solved.q, solved.mdp.outline), solved.mdp)


class Trained:
    @staticmethod
    def quote(spec: sources.TrainedSource, appraiser: Appraiser) -> Quote:
        return appraiser.training(spec)

    @staticmethod
    def table(spec: sources.TrainedSource, supplier: Supplier, streams: Streams) -> Table:
        return _where_available(*supplier.trained(spec, streams))


def _where_available(table: Table, mdp: Mdp) -> Table:
    """An action that the source lacks says nothing about the target's action of that index."""
    return table._replace(q=np.where(mdp.available, table.q, np.nan))


class Written:
    @staticmethod
    def quote(spec: sources.TableSource, appraiser: Appraiser) -> Quote:
        q, outline = _laid_out(spec, appraiser.array(spec), appraiser.reuse, appraiser.target)
        price = Price(setup_seconds=80e-9 * q.size, memory_bytes=8 * q.size)
        return Quote(outline, price, ((q, outline),))

    @staticmethod
    def table(spec: sources.TableSource, supplier: Supplier, streams: Streams) -> Table:
        q, outline = _laid_out(spec, as_array(spec), supplier.reuse, supplier.target)
        if q.shape[-2] < outline.states:
            q = np.vstack([q, np.full(outline.actions, np.nan)])
        return Table(np.broadcast_to(q, outline.shape), outline)


def as_array(source: sources.TableSource) -> Floats:
    try:
        return np.array(source.q, dtype=np.float64)
    except ValueError:
        raise invalid("give the lists at each depth equal lengths", "q") from None


def _laid_out(
    spec: sources.TableSource, q: Floats, reuse: Reuse, target: Outline
) -> tuple[Floats, Outline]:
    """Names put a table into the target's order. Where a map does that, they serve the map."""
    to_arrange = (
        None if reuse.state_map else spec.state_names,
        None if reuse.action_map else spec.action_names,
    )
    q, notes = arranged(q, target, *to_arrange)
    horizon, states, actions = q.shape if q.ndim == 3 else (target.horizon, *q.shape)
    # A table for all steps may leave out the added absorbing state, which is then unknown.
    completed = q.ndim == 2 and target.absorbing and states == target.states - 1
    return q, Outline(
        horizon,
        states + completed,
        actions,
        nonzeros=0,
        absorbing=completed,
        written_as_q=True,
        notes=tuple(notes),
        state_names=tuple((reuse.state_map and spec.state_names) or ()),
        action_names=tuple((reuse.action_map and spec.action_names) or ()),
    )


class Combined:
    @staticmethod
    def quote(spec: sources.CombinedSource, appraiser: Appraiser) -> Quote:
        quotes: list[Quote] = []
        for number, source in enumerate(spec.sources):
            with under("sources", number):
                quotes.append(appraiser.quote(source))
                check_alike(quotes[0].outline, quotes[-1].outline, "table")
        outline = _merged_outline([quote.outline for quote in quotes])
        merging = Price(0.0, 10e-9 * len(quotes) * outline.cells, 40 * outline.cells)
        price = reduce(Price.then, (quote.price for quote in quotes)).plus(merging)
        return Quote(outline, price, tuple(each for quote in quotes for each in quote.written))

    @staticmethod
    def table(spec: sources.CombinedSource, supplier: Supplier, streams: Streams) -> Table:
        merger, outlines, regrets = Merger(), [], []
        for number, source in enumerate(spec.sources):
            table = code_of(source).table(source, supplier, streams.of_part(number))
            table = table or Table(np.full(supplier.target.shape, np.nan), supplier.target)
            merger.add(table.q)
            outlines.append(table.outline)
            regrets += [] if table.training_regret is None else [table.training_regret]
        regret = sum(regrets) if regrets else None
        return Table(merger.merged(spec.by), _merged_outline(outlines), regret)


def _merged_outline(outlines: list[Outline]) -> Outline:
    """An MDP knows more about its states than a written table does."""
    return min(outlines, key=lambda outline: outline.written_as_q)


class Previous:
    @staticmethod
    def quote(spec: sources.PreviousSource, appraiser: Appraiser) -> Quote:
        if not appraiser.in_sequence:
            raise invalid("`previous` needs earlier tasks, so it serves only a `sequence` of MDPs")
        cells = appraiser.target.cells
        return Quote(appraiser.target, Price(0.0, 20e-9 * cells, 52 * cells))

    @staticmethod
    def table(spec: sources.PreviousSource, supplier: Supplier, streams: Streams) -> Table | None:
        if supplier.earlier.count < spec.after:
            return None
        return Table(supplier.earlier.merged(spec.by), supplier.target)
