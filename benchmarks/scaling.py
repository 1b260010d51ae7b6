"""What ten times the work costs."""

from benchmarks.workloads import RIVER, UCB_H, Spec, cpu_seconds, experiment


def _garnet(states: int, regret: str) -> Spec:
    mdp = {"kind": "garnet", "states": states, "actions": 4, "branching": 4, "horizon": 20}
    return experiment(mdp, UCB_H, 5_000, seeds=2, regret=regret)


def measure() -> None:
    river = experiment(RIVER, UCB_H, 50_000)
    pairs = {
        "episodes": (river, {**river, "episodes": 500_000}),
        "seeds": (river, {**river, "seeds": 80}),
        "states (100 to 1,000), exact": (_garnet(100, "exact"), _garnet(1_000, "exact")),
        "states (1,000 to 10,000), exact": (_garnet(1_000, "exact"), _garnet(10_000, "exact")),
        "states (1,000 to 10,000), sampled": (
            _garnet(1_000, "sampled"),
            _garnet(10_000, "sampled"),
        ),
    }
    for name, (small, large) in pairs.items():
        ratio = cpu_seconds(large, repeats=2) / cpu_seconds(small)
        print(f"10 × the {name}: {ratio:.1f} × the time", flush=True)
