"""Labels for algorithms that have none, and captions that say what sets such namesakes apart."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from qreuse_core.analysis.naming import differences, leaves
from qreuse_core.experiment.sweep import Sweep
from qreuse_core.specs import paths
from qreuse_core.specs.algorithms import Algorithm
from qreuse_core.specs.errors import invalid


def labels(algorithms: Sequence[Algorithm]) -> list[str]:
    taken: dict[str, int] = {}
    for number, algorithm in enumerate(algorithms):
        if algorithm.label and (first := taken.setdefault(algorithm.label, number)) != number:
            detail = f"algorithm {first} has this label too; give each a label of its own"
            raise invalid(detail, "algorithms", number, "label")
    uses: Counter[str] = Counter()

    def fresh(name: str, number: int) -> str:
        label = name
        while label in taken:
            uses[name] += 1
            label = f"{name} ({uses[name] + 1})"
        taken[label] = number
        return label

    return [each.label or fresh(each.default_label(), n) for n, each in enumerate(algorithms)]


def captions(sweep: Sweep) -> dict[tuple[int, str], str]:
    """Such as "UCB-H, c = 0.1" for "UCB-H (2)", by the algorithm's number and label."""
    algorithms, namesakes = sweep.spec.algorithms, defaultdict(list)
    for number, algorithm in enumerate(algorithms):
        if not algorithm.label:
            namesakes[algorithm.default_label()].append(number)
    found, labelled = {}, labels(algorithms)
    for name, numbers in namesakes.items():
        if len(numbers) > 1 and (texts := differences([_fields(sweep, n) for n in numbers])):
            for number, text in zip(numbers, texts, strict=True):
                found[number, labelled[number]] = f"{name}, {text}" if text else name
    return found


def _fields(sweep: Sweep, number: int) -> dict[str, str]:
    """Without those that the sweep or tuning sets, whose written values are never used."""
    algorithm = sweep.spec.algorithms[number]
    tuned = algorithm.own_grid if algorithm.tune is True else algorithm.tune or {}
    unused = [("tune",), *sweep.fields_of(number), *map(paths.split, tuned)]
    fields = {
        path: text
        for path, text in leaves(algorithm.model_dump(mode="json")).items()
        if not any(paths.starts_with(paths.split(path), each) for each in unused)
    }
    return fields | ({"tune": "true"} if algorithm.tune else {})
