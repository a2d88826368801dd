"""Other programs' files, and the numbers that those programs give for them."""
import json
import math

import pytest

OBSERVABLES = ["plaquette", "rectangle", "link_trace", "polyakov", "energy_clover", "charge"]


def rows(path):
    return [line.split() for line in path.read_text().splitlines() if not line.startswith("#")]


def test_every_file_gives_its_values_or_its_refusal(latke, data):
    expected = json.loads((data / "expected.json").read_text())
    assert len(expected) >= 25
    for name, entry in expected.items():
        if "refused" in entry:
            assert entry["refused"] in latke.refusal("measure", data / name, "--ignore-checksum")
            continue
        needs = entry.get("needs", [])
        if needs:
            assert name in latke.refusal("measure", data / name)
        [found] = latke.lines("measure", data / name, *needs, ranks=2)
        assert found["lattice"] == entry["lattice"]
        for key in OBSERVABLES:
            assert found[key] == pytest.approx(entry[key], abs=1e-12), (name, key)


@pytest.mark.parametrize("source, model, form, start", [
    ("milc_lat.sample.l4444.ildg", "milc_lat.sample.l4444", ["milc"], 84),
    ("openqcd_open_8888", "openqcd_open_8888", ["openqcd"], 24),
    ("grid_4448_3x3.nersc", "grid_4448_2row.nersc", ["nersc", "--two-rows"], -512 * 384),
    ("milc_lat.sample.l4444", "pyfm_l4444a.ildg.20", ["ildg"], -256 * 288 - 280)])
def test_converting_gives_other_programs_bytes(latke, data, tmp_path, source, model, form, start):
    latke.output("convert", data / source, tmp_path / "out", "--format", *form, ranks=2)
    assert (tmp_path / "out").read_bytes()[start:] == (data / model).read_bytes()[start:]


def test_files_that_must_be_refused(latke, data):
    message = latke.refusal("measure", data / "milc_lat.sample.5p7")
    assert "checksum 2e218ab1 2d188e6b" in message and "72d77a0a 19447b24" in message
    assert "not in SU(3)" in latke.refusal(
        "flow", data / "milc_lat.sample.5p7", "--ignore-checksum", "--time", 0.1)


@pytest.mark.parametrize("action", ["wilson", "symanzik"])
@pytest.mark.parametrize("ranks", [1, 2])
def test_flow_reproduces_milc(latke, data, action, ranks):
    table = [[float(word) for word in row[1:]]
             for row in rows(data / "milc_flow_l4448.tsv") if row[0] == action][:10]
    found = latke.lines("flow", data / "milc_lat.sample.l4448", "--action", action,
                        "--step", 0.1, "--time", 0.9, ranks=ranks)
    assert len(found) == len(table) + 1

    def last_digit(number):
        return 10 ** (math.floor(math.log10(number)) - 5)

    for line, (time, temporal, spatial, charge) in zip(found, table):
        assert line["t"] == time
        assert line["energy_clover"] == pytest.approx(
            temporal + spatial, abs=last_digit(temporal) + last_digit(spatial))
        assert line["charge"] == pytest.approx(charge, abs=1e-7)


def test_actions_forces_and_flow_match_grid(latke, data):
    grid = {key: float(value) for key, value in rows(data / "grid_4448_values.txt")}
    path = data / "grid_4448_3x3.nersc"
    for action, beta in [("wilson", 6.0), ("iwasaki", 2.13)]:
        [found] = latke.lines("measure", path, "--action", action, "--beta", beta)
        assert found["action"] == pytest.approx(grid[f"{action}_action"], rel=1e-11)
        assert found["force_norm2"] == pytest.approx(2 * grid[f"{action}_deriv_norm2"], rel=1e-11)
    flowed = {line.get("t"): line for line in latke.lines("flow", path, "--time", 1)}
    for time in (0.2, 1.0):
        assert flowed[time]["plaquette"] == pytest.approx(
            grid[f"flow_t{time}_plaquette"], abs=1e-11)


@pytest.mark.parametrize("ranks", [1, 3])
def test_gevolution_snapshot_gives_its_exact_sums(latke, data, ranks):
    [found] = latke.lines("stats", data / "gevolution_snap003_B.h5", ranks=ranks)
    assert found["lattice"] == [32, 32, 32]
    assert found["sum"] == [-1.1627097874876843e-21, -2.029919625752327e-21, 4.1808695227579292e-22]
