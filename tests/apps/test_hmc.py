"""`latke hmc`: the chain's folder through restarts, signals and damage."""
import json
import os
import pty
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import h5py
import numpy as np
import pytest

from foreign import flipped, read_array

CHAIN = ["hmc", "--lattice", "4x3x4x6", "--beta", 5.5, "--seed", 7, "--thermalize", 4,
         "--integrator", "leapfrog", "--steps", 9, "--start", "hot"]
ENDLESS = ["--trajectories", 10**6]


def history(folder):
    return [json.loads(line) for line in (folder / "history.jsonl").read_text().splitlines()]


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def started(latke, folder, *options):
    """A run that has just added a line to the history."""
    def size():
        return sum(path.stat().st_size for path in folder.glob("history.jsonl"))

    before = size()
    run = subprocess.Popen(latke.command(*CHAIN, "--out", folder, *options),
                           stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    while size() <= before and run.poll() is None:
        time.sleep(0.001)
    return run


@pytest.fixture(scope="module")
def whole(latke, tmp_path_factory):
    """Ten trajectories in one run: the folder and the output."""
    folder = tmp_path_factory.mktemp("chain") / "new/folder"
    return folder, latke.lines(*CHAIN, "--trajectories", 10, "--save-every", 4, "--out", folder)


@pytest.fixture
def copy(whole, tmp_path):
    return Path(shutil.copytree(whole[0], tmp_path / "copy"))


def test_the_folder_and_the_summary(whole):
    folder, (*lines, last) = whole
    assert lines == history(folder) and [line["trajectory"] for line in lines] == [*range(1, 11)]
    assert {line["accepted"] for line in lines[4:]} == {True, False}
    assert {path.name for path in folder.glob("config.*")} == {f"config.{n}.h5" for n in (4, 8, 10)}
    for number in (4, 8):
        with h5py.File(folder / f"config.{number}.h5") as file:
            marks = file["data"].attrs
            assert (marks["trajectory"], marks["thermalizing"]) == (number, number == 4)
            assert json.loads(marks["chain"])["seed"] == 7 and marks["latke_format_version"] == 1
    summary = last["summary"]
    for key, values in [("plaquette", [line["plaquette"] for line in lines]),
                        ("acceptance", [line["accepted"] for line in lines]),
                        ("exp_minus_delta_h", [np.exp(-line["delta_h"]) for line in lines])]:
        assert summary[key] == pytest.approx(np.mean(values[4:]))
        assert summary[f"{key}_error"] >= 0.99 * np.std(values[4:], ddof=1) / 6**0.5


def test_ten_equal_five_and_five_on_other_ranks(latke, whole, tmp_path):
    first = latke.lines(*CHAIN, "--trajectories", 5, "--out", tmp_path, ranks=3)
    call = [*CHAIN, "--trajectories", 10, "--out", tmp_path]
    assert first[:-1] + latke.lines(*call, "--ranks", "2x1x2x1", ranks=4) == whole[1]
    assert history(tmp_path) == history(whole[0])
    assert np.array_equal(*(read_array(folder / "config.10.h5") for folder in (tmp_path, whole[0])))
    assert latke.lines(*call) == whole[1][-1:]


def test_kills_lose_nothing(latke, tmp_path):
    generator = random.Random(1)
    for save_every in (1000, 1, 1, 3, 1, 2):
        run = started(latke, tmp_path / "killed", *ENDLESS, "--save-every", save_every)
        time.sleep(generator.uniform(0, 0.03))
        run.kill()
        assert run.wait() == -signal.SIGKILL, run.stderr.read()
    total = (tmp_path / "killed/history.jsonl").read_text().count("\n") + 2
    for name in ("killed", "calm"):
        latke.output(*CHAIN, "--trajectories", total, "--out", tmp_path / name)
    assert history(tmp_path / "killed") == history(tmp_path / "calm")
    assert not list(tmp_path.glob("killed/*.partial"))
    latke.output("measure", *tmp_path.glob("killed/config.*"))


def test_sigterm_saves_and_a_held_folder_is_refused(latke, tmp_path):
    run = started(latke, tmp_path, *ENDLESS, "--save-every", 10**6)
    try:
        assert "another run" in latke.refusal(*CHAIN, *ENDLESS, "--out", tmp_path, ranks=2)
    finally:
        run.terminate()
    assert run.wait() == 0 and "the same call resumes" in run.stderr.read()
    assert [path.name for path in tmp_path.glob("*.h5")] == [f"config.{len(history(tmp_path))}.h5"]


def test_max_time_saves_and_stops(latke, tmp_path):
    lines = latke.lines(*CHAIN, *ENDLESS, "--out", tmp_path, "--max-time", "0:00:00", ranks=2)
    assert len(lines) == 2 and lines[1]["summary"]["plaquette"] is None
    assert (tmp_path / "config.1.h5").exists()


def test_a_full_disk_loses_nothing(latke, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30 << 20, 30 << 20))

    call = ["hmc", "--lattice", "16x16x16x16", "--beta", 6, "--seed", 1, "--integrator", "leapfrog",
            "--steps", 1, "--out", tmp_path, "--trajectories", 2]
    assert "config.2.h5: cannot write it" in latke.refusal(*call, preexec_fn=limit)
    before = history(tmp_path)
    assert {path.name for path in tmp_path.iterdir()} == {"history.jsonl", "chain.json"}
    assert "length" in latke.refusal(*call, "--length", 2)
    with open(tmp_path / "history.jsonl", "a") as torn:
        torn.write('{"trajectory":3,"del')
    latke.output(*call)
    assert history(tmp_path) == before


@pytest.mark.parametrize("option, value", [
    ("--lattice", "4x4x4x4"), ("--beta", 5.6), ("--seed", 8), ("--thermalize", 3), ("--steps", 8),
    ("--integrator", "omelyan2"), ("--length", 0.5), ("--action", "iwasaki"), ("--start", "cold")])
def test_other_parameters_are_refused(latke, copy, option, value):
    options = {**dict(zip(CHAIN[1::2], CHAIN[2::2])), option: value, "--trajectories": 11}
    before = contents(copy)
    words = [word for pair in options.items() for word in pair]
    assert f"the {option[2:]} " in latke.refusal("hmc", *words, "--out", copy)
    assert contents(copy) == before


@pytest.mark.parametrize("name, damage, cause", [
    ("config.10.h5", lambda content: flipped(content, -100), "checksum"),
    ("config.10.h5", lambda content: flipped(content, content.index(b'"beta"')), "checksum"),
    ("config.10.h5", lambda content: content[:-100], "truncated"),
    ("history.jsonl", lambda content: content[:content.index(b'{"trajectory":9')], "trajectory 9"),
    ("history.jsonl", lambda content: content.replace(b":7,", b":6,"), "line 7")])
def test_damage_is_refused(latke, copy, name, damage, cause):
    (copy / name).write_bytes(damage((copy / name).read_bytes()))
    before = contents(copy)
    message = latke.refusal(*CHAIN, "--trajectories", 11, "--out", copy, ranks=2)
    assert name in message and cause in message and contents(copy) == before


def test_the_checkpoint_before_serves(latke, whole, copy):
    (copy / "config.10.h5").unlink()
    assert latke.lines(*CHAIN, "--trajectories", 10, "--out", copy) == whole[1][8:]
    assert history(copy) == history(whole[0])


def test_a_start_from_a_file_is_not_thermalized(latke, field, tmp_path):
    call = ["hmc", "--beta", 1, "--seed", 1, "--trajectories", 2, "--out", tmp_path / "chain",
            "--start", field, "--loop", "xyXY=1", "--loop", "xyXzYZ=0.01"]
    assert "its lattice is 5x7x3x9" in latke.refusal(*call, "--lattice", "4x4x4x4")
    assert not (tmp_path / "chain").exists()
    (tmp_path / "chain").mkdir()
    latke.refusal(*call, "--lattice", "4x4x4x4")
    assert not list((tmp_path / "chain").iterdir())
    assert latke.lines(*call, "--lattice", "5x7x3x9")[-1]["summary"]["measured"] == 2


def test_flow_leaves_out_what_was_thermalizing(latke, whole):
    files = [whole[0] / f"config.{number}.h5" for number in (10, 4, 8)]
    done = latke.run("flow", *files, "--time", 1.5, "--step", 0.1, "--json")
    assert "leave out 1 of the 3 files" in done.stderr
    last = latke.lines("flow", files[2], files[0], "--time", 1.5, "--step", 0.1)[-1]
    assert json.loads(done.stdout.splitlines()[-1]) == last and last["t0"] > 0


def test_a_terminal_is_told_the_time_remaining(latke, tmp_path):
    reader, terminal = pty.openpty()
    subprocess.run(latke.command(*CHAIN, "--trajectories", 3, "--out", tmp_path), check=True,
                   stdout=subprocess.DEVNULL, stderr=terminal)
    assert b"\r\033[Ktrajectory 2 of 3: 66% in " in os.read(reader, 1 << 16)


def test_the_example_file_of_options(latke, tmp_path):
    example = Path(__file__).resolve().parents[2] / "examples/ensemble.toml"
    lines = latke.lines("hmc", "--config", example, "--lattice", "4x4x4x4", "--trajectories", 1,
                        "--out", tmp_path)
    assert lines[0]["accepted"] and json.loads((tmp_path / "chain.json").read_text())["beta"] == 6
