"""Each command, against a running service."""

import json
import re
import zipfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from tests.api.helpers import ENDLESS, STUDY, TINY, absent_server, id_of, make_fail, unique
from tests.conftest import ROOT
from tests.stack import eventually


@pytest.fixture(scope="module")
def study(one_service):
    return one_service.run(STUDY)


def rows(result):
    return [re.split(r"\s{2,}", line.strip()) for line in result.stdout.splitlines()]


def test_run_prints_the_summary_and_saves_the_plot(qreuse):
    result = qreuse("run", ROOT / "examples/paper.json", "--plot", "figure.png")
    regrets = [f"{which} regret [95% interval]" for which in ("Total", "Final")]
    assert ["Arm", "Name", *regrets, "Verdict", "Runs", "Exponent", "Settled by"] in rows(result)
    expected = ["2", "Max-Optimal", "4 [4, 4]", "0 [0, 0]", "better", "50", "0.00"]
    assert expected in [row[:7] for row in rows(result)]
    assert "Conclusion: Use “Max-Optimal”" in result.stdout
    assert Path("figure.png").read_bytes().startswith(b"\x89PNG")


def test_run_prints_json_alone_on_standard_output(qreuse, one_service):
    result = qreuse("run", "-", "--json", stdin=json.dumps(TINY))
    public_id = re.match(r"Experiment (\w+)", result.stderr)[1]
    assert json.loads(result.stdout) == one_service.get(f"/v1/experiments/{public_id}/summary")


def test_with_json_the_notes_go_to_standard_error(qreuse):
    lake = {"kind": "gymnasium", "id": "FrozenLake-v1", "horizon": 6}
    result = qreuse("run", "-", "--json", stdin=json.dumps(TINY | {"mdp": lake}))
    assert "absorbing state" in result.stderr


def test_a_dry_run_submits_nothing(qreuse, one_service):
    spec = TINY | {"tags": [unique()]}
    assert qreuse("run", "-", "--dry-run", stdin=json.dumps(spec)).stdout.startswith("2 runs, 30 s")
    assert one_service.get("/v1/experiments", tag=spec["tags"])["items"] == []


def test_detach_compare_and_cancel(qreuse, one_service):
    spec = json.dumps(ENDLESS | {"algorithms": [{"kind": "ucb_h"}] * 2})
    public_id = qreuse("run", "-", "--detach", stdin=spec).stdout.strip()
    try:
        assert "verdicts come when it has ended" in qreuse("compare", public_id).stdout
    finally:
        cancelled = qreuse("cancel", public_id)
    assert cancelled.stdout == f"{public_id}: cancelled, 0 finished runs kept\n"
    experiment = one_service.get(f"/v1/experiments/{public_id}")
    assert json.loads(qreuse("cancel", public_id, "--json").stdout) == experiment
    assert ["1", "UCB-H (2)", "0"] in rows(qreuse("show", public_id))


@pytest.mark.parametrize("ending", ["was cancelled", "failed: out of memory"])
def test_run_exits_with_1_unless_the_experiment_succeeds(qreuse, one_service, ending):
    tag = unique()

    def end_it():
        [found] = eventually(lambda: one_service.get("/v1/experiments", tag=tag)["items"])
        if ending == "was cancelled":
            one_service.http.post(f"/v1/experiments/{found['id']}/cancel")
        else:
            make_fail(one_service, found["id"])

    with ThreadPoolExecutor() as pool:
        ended = pool.submit(end_it)
        result = qreuse("run", "-", stdin=json.dumps(ENDLESS | {"tags": [tag]}), status=1)
        ended.result()
    assert result.stderr.endswith(f"error: the experiment {ending}\n")
    assert "0 of 1 runs" in result.stdout


@pytest.mark.parametrize(
    ("command", "route", "options"),
    [("show", "summary", {"level": 0.9}), ("compare", "comparison", {"baseline": 1})],
)
def test_json_is_what_the_api_gives(qreuse, one_service, study, command, route, options):
    flags = [f"--{name}={value}" for name, value in options.items()]
    printed = qreuse(command, id_of(study), "--json", *flags).stdout
    assert json.loads(printed) == one_service.get(f"{study}/{route}", **options)


def test_compare_names_each_arm_with_its_verdict(qreuse, one_service, study):
    verdicts = [each["verdict"] for each in one_service.get(f"{study}/comparison")["comparisons"]]
    table = rows(qreuse("compare", id_of(study)))
    shown = [dict(zip(table[1], row, strict=True)) for row in table[3:5]]
    assert [(row["name"], row["verdict"].split()[0]) for row in shown] == [
        ("UCB-H with reuse, states = 3", verdicts[0]),
        ("UCB-H with reuse, states = 4", verdicts[1]),
    ]
    assert "nothing to compare" in qreuse("compare", id_of(one_service.run(TINY))).stdout


def test_list_filters_and_shows_names_as_plain_text(qreuse, one_service):
    tag = unique()
    for name in "first", "[bold]second\x1b[2J":
        one_service.run(TINY | {"name": name, "tags": [tag]})
    items = one_service.get("/v1/experiments", tag=tag)["items"]
    assert json.loads(qreuse("list", "--tag", tag, "--json").stdout) == items
    [newest] = rows(qreuse("list", "--tag", tag, "--owner", "local", "--limit", 1))[2:]
    assert newest[:5] == [items[0]["id"], "[bold]second [2J", "local", "succeeded", "2/2"]
    assert qreuse("list", "--tag", tag, "--status", "failed", "--json").stdout == "[]\n"


def test_export_and_plot(qreuse, study):
    qreuse("export", id_of(study), "regret.parquet")
    assert len(pd.read_parquet("regret.parquet")) == 16 * 1203
    qreuse("plot", id_of(study), "figure.svg", "--metric", "cumulative", "--arm", 0, "--arm", 2)
    figure = Path("figure.svg").read_text()
    assert "Cumulative regret" in figure
    assert "states = 4" in figure
    assert "with reuse" not in figure


def test_import_prints_an_mdp_that_runs(qreuse):
    Path("mdp.csv").write_text("state;action;next_state;probability;reward\n0;0;0;1;0,25\n")
    mdp = json.loads(qreuse("import", "mdp.csv", "--horizon", 4).stdout)
    summary = qreuse("run", "-", "--json", stdin=json.dumps(TINY | {"mdp": mdp})).stdout
    assert json.loads(summary)["arms"][0]["start_value"] == 4 * 0.25


def test_migrate_and_tokens(qreuse):
    assert "up to date" in qreuse("migrate").stderr
    assert re.fullmatch(r"qr_\S{43}\n", qreuse("token", "create", "lab-a").stdout)
    qreuse("token", "create", "ops", "--admin")
    assert "revoke it first" in qreuse("token", "create", "lab-a", status=2).stderr
    assert qreuse("token", "list").stdout == "lab-a\nops (admin)\n"
    qreuse("token", "revoke", "lab-a")
    assert json.loads(qreuse("token", "list", "--json").stdout) == [{"name": "ops", "admin": True}]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("run missing.json", "missing.json: No such file"),
        ("run .", "Is a directory"),
        ("run - --plot figure.jpg", ".png, .svg, .pdf"),
        ("run - --plot missing/figure.png", "cannot write"),
        ("run - --plot figure.png --detach", "--plot needs the results"),
        ("show unknown", "no experiment has this id"),
        ("show \udcff", "not valid utf-8"),
        ("list --tag \udcff", "not valid utf-8"),
        ("show {} --level 95", "level: input should be less than 1"),
        ("compare {} --baseline 2", "from 0 to 1"),
        ("cancel {}", "already succeeded"),
        ("resume {}", "no run is missing"),
        ("export {} regret.xlsx", ".csv, .parquet, .npz"),
        ("plot {} figure.png --arm 4", "from 0 to 3"),
        ("import - --horizon 3", "nor Gymnasium's `P`"),
        ("token create a/b", "a name is"),
        ("token revoke lab-a", "lab-a has no token"),
        ("token revoke \udcff", "a name is"),
    ],
)
def test_a_mistake_gets_its_cause_and_status_2(qreuse, study, command, cause):
    result = qreuse(*command.format(id_of(study)).split(), stdin=json.dumps(TINY), status=2)
    assert cause in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("name", "value", "command", "cause"),
    [
        ("QREUSE_URL", "localhost:8000", "list", "in the form http://"),
        ("QREUSE_TOKEN", "qr_é", "list", "token"),
        ("QREUSE_LEASE_SECONDS", "soon", "migrate", "QREUSE_LEASE_SECONDS"),
        ("QREUSE_BROKER_URL", "redis://127.0.0.1/0?colour=red", "migrate", "only options are db"),
    ],
)
def test_a_bad_setting_gets_status_2(qreuse, monkeypatch, name, value, command, cause):
    monkeypatch.setenv(name, value)
    assert cause in qreuse(command, status=2).stderr


def test_an_absent_server_gets_one_line_and_status_3(qreuse, monkeypatch):
    with absent_server() as url:
        monkeypatch.setenv("QREUSE_URL", url)
        [line] = qreuse("run", "-", stdin=json.dumps(TINY), status=3).stderr.splitlines()
    assert line.startswith(f"error: no answer from {url}")


def test_assess_prints_the_advice_and_the_lines_that_load_the_start(qreuse):
    np.save("q.npy", [[0.5, 0.8], [0.5, 0.9], [0.5, 1]])
    Path("q.csv").write_text("0.5,0.8\n0.5,0.9\n0.5,1\n")
    Path("chain.yaml").write_text("{kind: chain, horizon: 3}")
    effort = "--episodes=50", "--seeds=10", "--set=tuning_seeds=6", "--alpha=0.2"
    asked = "assess", "q.npy", "--mdp=chain.yaml", *effort, "--afterwards=7", "--ties=random"
    result = qreuse(*asked, "--plot=answer.svg", "--save-start=start.npy", "--save-table=best.npy")
    advice = json.loads(qreuse(*asked, "--json").stdout)["advice"]
    assert result.stdout.startswith(advice["conclusion"])
    assert advice["afterwards"] == 7
    loaded = {"numpy": np}
    exec("\n".join(re.findall(r"^(?:q|epsilon) = .*", result.stdout, re.M)), loaded)
    assert loaded["q"].shape == np.load("best.npy").shape == (3, 2)
    assert loaded["epsilon"] == advice["ways"][advice["recommended_arms"][0]]["epsilon"]
    assert Path("answer.svg").read_bytes().startswith(b"<?xml")
    lake = "assess", "q.csv", "--mdp=FrozenLake-v1", "--episodes=50"
    assert (
        "[3, 2], and the MDP needs [S, A] = [16, 4]"
        in qreuse(*lake, "--horizon=5", status=2).stderr
    )


def test_a_refusal_names_the_option_that_mends_it(qreuse):
    Path("q.csv").write_text("0.5,0.8\n0.5,0.9\n")
    Path("chain.yaml").write_text("{kind: chain}")
    command = "assess", "q.csv", "--mdp=chain.yaml", "--episodes=50", "--dry-run"
    assert "--horizon" in qreuse(*command, status=2).stderr
    assert "--set state_map=" in qreuse(*command, "--horizon=3", status=2).stderr
    assert "CPU seconds" in qreuse(*command, "--horizon=3", "--set", "state_map=[0,1,1]").stdout


def test_spec_and_rerun(qreuse, one_service, study):
    assert json.loads(qreuse("spec", id_of(study)).stdout) == one_service.get(f"{study}/spec")
    first = id_of(one_service.run(TINY | {"episodes": 17}))
    assert "3 of 3 runs, 2 of them reused" in qreuse("rerun", first, "--seeds=3").stdout
    assert "reused" not in qreuse("rerun", first, "--fresh").stdout
    anew = qreuse("rerun", first, "--new-seeds=2", "--detach").stdout.strip()
    assert one_service.get(f"/v1/experiments/{anew}/spec")["seeds"] == [2, 3]


def test_figures_and_tables_for_a_paper(qreuse, one_service, study):
    qreuse("plot", id_of(study), "sweep.pdf", "--x=mdp.states", "--width=3.25")
    qreuse("map", id_of(study), "map.pdf", "--arm=1", "--view=regret")
    for file in "sweep.pdf", "map.pdf":
        assert Path(file).read_bytes().startswith(b"%PDF")
    latex = one_service.http.get(f"{study}/table?format=latex").text
    assert qreuse("table", id_of(study), "--format=latex").stdout == latex


def test_a_heat_map_has_the_services_scale_unless_another_is_asked_for(qreuse, one_service):
    path = one_service.run(TINY | {"sweep": {"episodes": [2, 4, 2000], "mdp.slip": [0.2, 0.4]}})
    query = {"metric": "total", "x": "episodes", "y": "mdp.slip"}
    for file, *scale in ["default.png"], ["linear.png", "--linear-y"]:
        qreuse("plot", id_of(path), file, "--x=episodes", "--y=mdp.slip", *scale)
    served = one_service.http.get(f"{path}/plot", params=query).content
    assert Path("default.png").read_bytes() == served != Path("linear.png").read_bytes()


def test_verify_exits_by_what_it_finds(qreuse, study):
    qreuse("export", id_of(study), "study.zip")
    assert qreuse("verify", "study.zip").stdout.startswith("Verified: 16 runs")
    with zipfile.ZipFile("study.zip") as old, zipfile.ZipFile("changed.zip", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b'"runs": 4', b'"runs": 5'))
    assert "summary.json, at /arms/0/runs" in qreuse("verify", "changed.zip", status=1).stderr
    assert "above its limit" in qreuse("verify", "study.zip", "--most-bytes=9", status=2).stderr


def test_solve_kinds_and_version(qreuse):
    solved = qreuse("solve", "FrozenLake-v1", "--horizon=100", "--plot=lake.png").stdout
    assert "start value 0.744" in solved  # FrozenLake's known chance of success in 100 steps.
    assert ["c", "0.1"] in [row[:2] for row in rows(qreuse("kinds", "ucb_h"))]
    assert re.fullmatch(r"qreuse \d\S+\n", qreuse("--version").stdout)
