"""The episode loop. The engine acts on a learner's policy, draws what happens, and tells it."""

from typing import NamedTuple

from qreuse_core.engine.environment import Environment, Move, draw_start, first_state, move
from qreuse_core.engine.learner import CompiledLearner
from qreuse_core.engine.log import PolicyLog, is_full, log_given, log_greedy
from qreuse_core.engine.measures import Measures, fetch_gap, measure_episode, measure_optimism
from qreuse_core.engine.policy import Step, choose
from qreuse_core.engine.streams import Keys, uniform
from qreuse_core.jit import inline, kernel, signed
from qreuse_core.mdps.model import Floats


class Agent(NamedTuple):
    """A compiled learner, with what the engine keeps about it and never shows it."""

    learner: CompiledLearner
    reward_low: float
    reward_factor: float
    """The learner is paid (r - `reward_low`) × this."""
    log: PolicyLog
    measures: Measures


@kernel
def play(agent: Agent, environment: Environment, keys: Keys, first: int, stop: int) -> int:
    """Play episodes until `stop`, or until the log is full. Returns the next one."""
    policy, horizon = agent.learner.policy, environment.dynamics.horizon
    for number in range(first, stop):
        if is_full(agent.log, len(policy.choices)):
            return number
        agent.learner.plan()
        state = first_state(environment, keys, number * horizon)
        log_greedy(agent.log, policy, number, state)
        for step in range(horizon):
            time = number * horizon + step
            action = choose(policy, step * policy.step_rows + state, keys.actions, time)
            moved = move(environment, keys, time, step, state, action)
            fetch_gap(agent.measures, environment, step)
            _show(agent, environment, keys, time, moved)
            state = moved[-1]
            if state == environment.end:
                if not environment.continuing:
                    break
                state = draw_start(environment, keys, time + 1)
        environment.episode.length[0] = step + 1
        measure_episode(agent.measures, environment, number)
        measure_optimism(agent.measures, environment, policy)
    return stop


@kernel
def watch(agent: Agent, environment: Environment, keys: Keys, number: int) -> None:
    """Show a learner the latest episode, which another played."""
    episode = environment.episode
    for step in range(episode.length[0]):
        time = number * environment.dynamics.horizon + step
        state, action = signed(episode.states[step]), signed(episode.actions[step])
        reward, successor = episode.rewards[step], signed(episode.successors[step])
        _show(agent, environment, keys, time, (step, state, action, reward, successor))


@inline
def _show(agent: Agent, environment: Environment, keys: Keys, time: int, moved: Move) -> None:
    step, state, action, reward, successor = moved
    paid, ended = (reward - agent.reward_low) * agent.reward_factor, successor == environment.end
    is_last = (step + 1 == environment.dynamics.horizon) | (ended & (not environment.continuing))
    seen = Step(step, state, action, paid, successor, ended, is_last, keys.learner, time)
    agent.learner.observe(seen)


@kernel
def play_given(
    given: Floats,
    previous: Floats,
    log: PolicyLog,
    measures: Measures,
    environment: Environment,
    keys: Keys,
    number: int,
) -> None:
    """Play one episode of a policy given as [H × S, A] probabilities."""
    horizon, states = environment.dynamics.horizon, environment.dynamics.states
    state = first_state(environment, keys, number * horizon)
    log_given(log, given, previous, number, state)
    for step in range(horizon):
        time = number * horizon + step
        action = _draw_action(given[step * states + state], uniform(keys.actions, time))
        state = move(environment, keys, time, step, state, action)[-1]
        if state == environment.end:
            break
    environment.episode.length[0] = step + 1
    measure_episode(measures, environment, number)


@inline
def _draw_action(probabilities: Floats, drawn: float) -> int:
    """If rounding leaves the sum under the drawn number, the last possible action is taken."""
    chosen = 0
    for action in range(len(probabilities)):
        if probabilities[action] > 0 and drawn >= 0:
            chosen = action
        drawn -= probabilities[action]
    return chosen
