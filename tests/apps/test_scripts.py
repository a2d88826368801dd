"""The scaling and plotting scripts."""
import json
import math
import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
RESULTS = ROOT / "perf/results"


def script(name, *arguments):
    return subprocess.run([sys.executable, "-B", ROOT / "scripts" / name, *arguments],
                          capture_output=True, text=True, timeout=300)


def test_a_weak_series_grows_the_lattice_and_is_drawn(perf, tmp_path):
    out = tmp_path / "weak.json"
    call = ["weak", "--lattice", "4x4x4x4", "--ranks", "2", "1", "--out", out, "--seconds", "0",
            "--perf", perf.path, "--launcher", os.environ.get("LATKE_MPIEXEC", "mpiexec")
            + " -n {ranks}"]
    done = script("scaling", *call)
    assert done.returncode == 0, done.stderr
    runs = json.loads(out.read_text())["runs"]
    assert [(run["context"]["ranks"], run["lattice"]) for run in runs] == [
        ("1", [4, 4, 4, 4]), ("2", [4, 4, 4, 8])]
    one, two = (run["benchmarks"][0]["real_time"] for run in runs)
    assert float(done.stdout.split()[-1]) == pytest.approx(one / two, abs=0.006)
    assert "--force" in script("scaling", *call).stderr
    assert script("plot", "scaling", out, "--out", tmp_path / "weak.svg").returncode == 0
    assert "force/wilson/f64" in (tmp_path / "weak.svg").read_text()


@pytest.mark.parametrize("picture, files, words", [
    ("roofline", ["h100.json"], "force/wilson"),
    ("peers", ["h100.json"], "QUDA"),
    ("model", ["h100.json", "h100_split_t.json"], "Model, not measured")])
def test_pictures_are_drawn(tmp_path, picture, files, words):
    out = tmp_path / "picture.svg"
    done = script("plot", picture, *[RESULTS / name for name in files], "--out", out)
    assert done.returncode == 0, done.stderr
    assert words in out.read_text()


def test_an_ensemble_is_drawn(latke, tmp_path):
    latke.output("hmc", "--lattice", "4x4x4x4", "--beta", 5, "--seed", 1, "--trajectories", 20,
                 "--out", tmp_path)
    flow, out = tmp_path / "flow.jsonl", tmp_path / "ensemble.svg"
    flow.write_text(latke.output("flow", *tmp_path.glob("*.h5"), "--time", 0.1, "--json"))
    done = script("plot", "ensemble", tmp_path / "history.jsonl", flow, "--out", out)
    assert done.returncode == 0, done.stderr
    for label in ("plaquette", "t² E of each file", "charge at t = 0.1"):
        assert label in out.read_text()


def test_the_model_hides_messages_behind_the_interior_only(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "scripts")
    from scaling_model import SITE_BYTES, Costs, efficiency, force_time

    assert efficiency(Costs(0, 1, 0, 0, 0, 0), [16] * 4, 6) == 1
    slow = Costs(0, 1, 0, 0, 10 / SITE_BYTES, 0)
    faces = 2 * math.prod([8] * 3)
    assert force_time(slow, [8] * 4, [False] * 3 + [True]) == pytest.approx(10 * faces + faces)
