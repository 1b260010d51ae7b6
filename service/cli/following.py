"""Following an experiment to its end, and saying what became of it."""

from contextlib import AbstractContextManager

from qreuse_core.analysis.options import LEVEL
from qreuse_core.jit import cache
from service.cli import tables
from service.cli.connection import is_embedded
from service.cli.exits import Exit, leave, on_interrupt, say
from service.client import Client, ConflictError, Experiment, UnavailableError

_PATIENCE_SECONDS = 4
_COMPILING = "Waiting for kernels to compile, which is done once and takes up to a minute."


def submitting() -> AbstractContextManager[None]:
    return on_interrupt(lambda: "`qreuse list` shows whether the experiment was submitted.")


def follow(client: Client, experiment: Experiment, *, as_json: bool) -> Experiment:
    try:
        with on_interrupt(lambda: _abandon(client, experiment.id)):
            verb = "has" if experiment.status == "succeeded" else "is"
            say(f"Experiment {experiment.id} {verb} {experiment.status}.")
            if is_embedded() and not cache.has_a_learner():
                say(_COMPILING)
            try:
                ended = client.wait(experiment, timeout=_PATIENCE_SECONDS, progress=True)
            except TimeoutError:
                # They say why, if no worker can take it.
                for note in client.get(experiment).notes:
                    say(note)
                ended = client.wait(experiment, progress=True)
    except UnavailableError as error:
        later = f"The experiment is kept; see it later with `qreuse show {experiment.id}`."
        leave(Exit.UNAVAILABLE, f"{error}\n{later}")
    # The JSON report has no field for notes, so they go to standard error.
    if as_json and ended.notes:
        say("\n".join(ended.notes))
    return ended


def report(client: Client, experiment: Experiment, *, as_json: bool, level: float = LEVEL) -> None:
    summary = client.summary(experiment, level=level)
    if as_json:
        tables.print_json(summary)
    else:
        tables.print_summary(experiment, summary, client.comparison(experiment, level=level))


def see_through(
    client: Client, experiment: Experiment, as_json: bool, level: float = LEVEL
) -> Experiment:
    ended = follow(client, experiment, as_json=as_json)
    report(client, ended, as_json=as_json, level=level)
    return ended


def print_id(experiment: Experiment, as_json: bool) -> None:
    for note in experiment.notes:
        say(note)
    if as_json:
        tables.print_json(experiment)
    else:
        print(experiment.id)


def require_success(experiment: Experiment) -> None:
    if experiment.error:
        leave(Exit.FAILED, f"the experiment failed: {experiment.error.detail}")
    if experiment.status != "succeeded":
        leave(Exit.FAILED, f"the experiment was {experiment.status}")


def _abandon(client: Client, public_id: str) -> str:
    if not is_embedded():
        return (
            f"Experiment {public_id} goes on in the service; `qreuse cancel {public_id}` stops it."
        )
    try:
        done = client.cancel(public_id).progress.runs_done
    except ConflictError:
        return f"Experiment {public_id} had just ended; see it with `qreuse show {public_id}`."
    return (
        f"Experiment {public_id} is cancelled, and its {done} finished runs are kept; "
        f"`qreuse resume {public_id}` runs the rest."
    )
