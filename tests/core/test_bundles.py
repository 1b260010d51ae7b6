"""The zip for a reviewer: it loads whole, verifies, and is not trusted."""

import io
import json
import zipfile

import numpy as np
import pytest

import qreuse_core
from qreuse_core import BundleError
from qreuse_core.analysis.records import ENGINE_VERSION
from qreuse_core.library.verifying import MismatchError, verify
from service.limits import Limits
from tests.core.helpers import SLIPPERY_CHAIN, UCB_H, reusing, run
from tests.fixtures.kept import RELEASES, assert_holds


@pytest.fixture(scope="module")
def results():
    tuned, hedge = UCB_H | {"tune": {"c": [0.01, 1]}}, {"kind": "hedge", "algorithms": [UCB_H] * 2}
    return run(SLIPPERY_CHAIN, tuned, reusing(), hedge, seeds=[5, 3], tuning_seeds=2, keep_q=True)


@pytest.fixture(scope="module")
def bundle(results, tmp_path_factory):
    file = tmp_path_factory.mktemp("bundle") / "study.zip"
    results.save(file)
    return file


@pytest.fixture
def altered(bundle, tmp_path):
    """The bundle, with one member changed by a function of its bytes."""

    def alter(name, change):
        with zipfile.ZipFile(bundle) as old:
            members = {each: old.read(each) for each in old.namelist()}
        with zipfile.ZipFile(tmp_path / "altered.zip", "w", zipfile.ZIP_DEFLATED) as new:
            for each, data in (members | {name: change(members.get(name))}).items():
                if data is not None:
                    new.writestr(each, data)
        return tmp_path / "altered.zip"

    return alter


def saved(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def nudged(*place):
    def change(data):
        array = np.load(io.BytesIO(data))
        array[place] += 1 if array.dtype.kind == "u" else 1e-6
        return saved(array)

    return change


def setting(*path, to):
    def change(data):
        document = node = json.loads(data)
        for key in path[:-1]:
            node = node[key]
        node[path[-1]] = to
        return json.dumps(document)

    return change


def test_it_loads_whole_and_verifies(results, bundle):
    loaded = qreuse_core.load(bundle)
    assert (loaded.spec, loaded.arms) == (results.spec, results.arms)
    for report in "summary", "curves", "comparison":
        assert getattr(loaded, report)() == getattr(results, report)()
    for array in "regret", "q", "visits":
        assert getattr(loaded, array)(1).tobytes() == getattr(results, array)(1).tobytes()
    assert verify(bundle, workers=2).startswith("Verified: 10 runs of 3 arms")


@pytest.mark.parametrize(
    ("name", "change", "place"),
    [
        ("regret/arm_2.npy", nudged(1, 6), "regret/arm_2.npy, seed 3, episode 7"),
        ("q/arm_0.npy", nudged(0, 1, 2, 0), "q/arm_0.npy, seed 5, cell [1, 2, 0]"),
        ("visits/arm_1.npy", nudged(0, 0, 0, 0), "visits/arm_1.npy, seed 5"),
        ("summary.json", setting("arms", 1, "total_regret", "mean", to=9.0), "/total_regret/mean"),
        ("comparison.json", setting("comparisons", 0, "verdict", to="worse"), "/0/verdict"),
        ("comparison.json", setting("conclusion", to="Ours wins."), "/conclusion"),
        ("runs.json", setting("arms", 0, "chosen", to=1), "runs.json, arm 0"),
        ("spec.json", setting("mdp", "slip", to=0.21), "arm_0.npy"),
        ("spec.json", setting("seeds", to=[5, 3, 4]), "seeds"),
    ],
)
def test_a_changed_number_fails_and_is_located(altered, name, change, place):
    with pytest.raises(MismatchError) as failure:
        verify(altered(name, change))
    assert place in str(failure.value)


@pytest.mark.parametrize(
    ("name", "change", "cause"),
    [
        ("regret/arm_0.npy", lambda _: saved(np.array([[print]])), "expected 2 runs"),
        ("regret/arm_0.npy", lambda data: data.replace(b"(2, 40), }   ", b"(2, 40000), }"), "size"),
        ("regret/arm_1.npy", lambda _: None, "has no regret/arm_1.npy"),
        ("runs.json", lambda data: data[:50], "runs.json"),
        ("spec.json", setting("mdp", to={"kind": "sparse", "file": "x", "horizon": 2}), "file"),
        ("spec.json", setting("mdp", to={"kind": "os.system"}), "no plugin"),
        ("spec.json", setting("episodes", to=10**9), "limit `episodes`"),
        ("padding", lambda _: bytes(2**21), "above its limit"),
    ],
)
def test_what_cannot_be_trusted_is_refused(altered, name, change, cause):
    with pytest.raises(BundleError, match=cause):
        verify(altered(name, change), most_bytes=2**20, guard=Limits().guard)


def test_no_member_is_extracted(altered, tmp_path, monkeypatch):
    (tmp_path / "here").mkdir()
    monkeypatch.chdir(tmp_path / "here")
    verify(altered("../escaped", lambda _: b"text"))
    assert {file.name for file in tmp_path.rglob("*")} == {"here", "altered.zip"}


def test_a_file_of_another_kind(tmp_path):
    (tmp_path / "notes.zip").write_text("no zip")
    with pytest.raises(BundleError, match="not a bundle"):
        qreuse_core.load(tmp_path / "notes.zip")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("summary.json", lambda _: "{}"),
        ("comparison.json", lambda _: "{}"),
        ("comparison.json", setting("comparisons", to=[])),
        ("comparison.json", setting("conclusion", to="Use whatever you like.")),
        ("manifest.json", setting("notes", to=["The table is perfect."])),
    ],
)
def test_what_is_missing_or_invented_fails(altered, name, change):
    with pytest.raises(MismatchError, match=name):
        verify(altered(name, change))


@pytest.mark.parametrize("file", sorted(RELEASES.glob("*/*.zip")), ids=lambda file: file.stem)
def test_a_released_bundle_opens_with_its_numbers_but_is_not_vouched_for(file):
    results = qreuse_core.load(file)
    with zipfile.ZipFile(file) as archive:
        engine = json.loads(archive.read("manifest.json"))["versions"]["engine"]
        for arm, stored in enumerate(json.loads(archive.read("summary.json"))["arms"]):
            assert_holds(results.summary().arms[arm].model_dump(mode="json"), stored)
            regret = np.load(io.BytesIO(archive.read(f"regret/arm_{arm}.npy")))
            assert results.regret(arm).tobytes() == regret.tobytes()
    if results.spec.keep_q and file.stem != "plugin":
        assert np.sum(results.map_values(0, "visits").values) > 0
    if engine < ENGINE_VERSION:
        with pytest.raises(BundleError, match=f"engine {engine} ran this"):
            verify(file)
