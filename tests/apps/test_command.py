"""Options, output and exit statuses."""
import os
import resource

import pytest

CALLS = [["measure", "--beta", 2.5, "--action", "iwasaki"],
         ["flow", "--time", 0.06, "--action", "symanzik"],
         ["stats"]]


@pytest.mark.parametrize("call", CALLS, ids=lambda call: call[0])
def test_same_bits_on_any_ranks(latke, field, call):
    expected = latke.output(*call, field, "--json")
    for ranks, grid in [(2, []), (3, ["--ranks", "3x1x1x1"]), (4, ["--ranks", "1x2x2x1"]), (5, [])]:
        assert latke.output(*call, field, "--json", *grid, ranks=ranks) == expected


def test_a_unit_field_has_trivial_observables(latke, tmp_path):
    path = tmp_path / 'cold "one".h5'
    latke.output("create", path, "--lattice", "4x2x3x2", "--start", "cold")
    assert latke.lines("measure", path, "--beta", 6) == [{
        "file": str(path), "lattice": [4, 2, 3, 2], "plaquette": 1, "plaquette_spatial": 1,
        "plaquette_temporal": 1, "rectangle": 1, "link_trace": 1, "polyakov": [1, 0],
        "energy_clover": 0, "charge": 0, "action": 0, "force_norm2": 0}]
    assert "plaquette            1\n" in latke.output("measure", path)
    assert latke.lines("flow", path, "--time", 0.1)[-1] == {"t0": None, "w0": None}


def test_loops_spell_the_named_actions(latke, field):
    named = latke.lines("measure", field, "--beta", 2, "--action", "iwasaki")[0]
    spelled = latke.lines("measure", "--loop", "ztZT=3.648", "--loop", "txxTXX=-0.331", field,
                          "--beta", 2)[0]
    for key in ("action", "force_norm2"):
        assert spelled[key] == pytest.approx(named[key], rel=1e-14)


def test_flow_continues_from_its_saved_field(latke, field, tmp_path):
    half = tmp_path / "half.h5"
    latke.output("flow", field, "--time", 0.04, "--out", half)
    whole = latke.lines("flow", field, "--time", 0.08)[-2]
    assert latke.lines("flow", half, "--time", 0.04)[-2]["charge"] == whole["charge"]
    single = latke.lines("flow", field, "--time", 0.08, "--precision", 32)[-2]
    assert single["energy_clover"] == pytest.approx(whole["energy_clover"], rel=1e-5)


def test_flow_finds_an_ensembles_scales(latke, field, tmp_path):
    other = tmp_path / "other.h5"
    latke.output("create", other, "--lattice", "5x7x3x9", "--seed", 2)
    *points, last = latke.lines("flow", field, other, "--time", 0.6, "--step", 0.05)
    curve = [(a["t"], a["t"] ** 2 * (a["energy_clover"] + b["energy_clover"]) / 2)
             for a, b in zip(points[:13], points[13:])]
    assert max(t for t, value in curve if value < 0.3) < last["t0"]
    assert min(t for t, value in curve if value > 0.3) > last["t0"]
    assert 0 < last["t0_error"] < 0.02 and 0 < last["w0_error"] < 0.02


def test_an_unstable_step_warns_and_then_fails(latke, field):
    done = latke.run("flow", field, "--time", 20, "--step", 0.1, "--action", "dbw2", ranks=2)
    assert done.returncode == 1
    assert done.stderr.count("stability bound of 0.0128") == 1
    assert done.stderr.count("use a smaller step") == 1


@pytest.mark.parametrize("text", [
    'time = 0.03\nstep = 0.01\nloop = ["xyXY=1", "xxyXXY=-0.1"]\nranks = "1x1x1x1"\n',
    '\ufeff# flow\r\nstep=1e-2 # small\r\n\r\ntime = "0.03"\r\nranks = [1, 1, 1, 1]\r\n'
    "loop = [\r\n  'xyXY = 1',\r\n  'xxyXXY = -0.1',\r\n]\r\nignore_checksum = false"])
def test_options_come_from_toml(latke, field, tmp_path, text):
    config = tmp_path / "flow.toml"
    config.write_bytes(text.encode())
    expected = latke.lines("flow", field, "--time", 0.03, "--step", 0.01,
                           "--loop", "xyXY=1", "--loop", "xxyXXY=-0.1")
    assert latke.lines("flow", field, "--config", config) == expected
    assert latke.lines("flow", field, "--config", config, "--time", 0.01)[:-1] == expected[:2]


@pytest.mark.parametrize("text, cause", [
    ("time = 1\nstpe = 0.1", "line 2: 'stpe' is not an option"),
    ("time = 0,5", "line 1: not TOML"),
    ("[flow]\ntime = 1", "'flow' is not an option")])
def test_bad_option_files_are_refused(latke, field, tmp_path, text, cause):
    config = tmp_path / "flow.toml"
    config.write_text(text)
    assert cause in latke.refusal("flow", field, "--config", config, status=2)


@pytest.mark.parametrize("arguments, cause", [
    ([], "--time is required"),
    (["--time", "nan"], "--time"),
    (["--time", "0,5"], "--time"),
    (["--time", -1], "--time"),
    (["--time", 1, "--step", 0], "--step"),
    (["--time", 1e30], "steps"),
    (["--time", 1, "--action", "luscher"], "--action"),
    (["--time", 1, "--loop", "xyX=1"], "is open"),
    (["--time", 1, "--loop", "xyXY"], "SHAPE=COEFFICIENT"),
    (["--time", 1, "--loop", "xyXY=1", "--action", "wilson"], "not both"),
    (["--time", 1, "--ranks", "1x1x1x2"], "1x1x1x1 would work"),
    (["--time", 1, "--ranks", "1x1x"], "--ranks"),
    (["--time", 1, "--config", "absent.toml"], "absent.toml"),
    (["--time", 1, "--quickly"], "--quickly")])
def test_wrong_calls_have_status_2(latke, field, arguments, cause):
    assert cause in latke.refusal("flow", field, *arguments, status=2)


def test_help_and_info(latke):
    assert latke.output("--help", ranks=2).count("Usage") == 1
    assert "--step" in latke.output("flow", "--help")
    assert "no subcommand" in latke.refusal("fry", status=2, ranks=2)
    assert latke.lines("info", "--kokkos-disable-warnings")[0]["vector_width"] >= 1


def test_mismatched_lattices_and_too_many_ranks(latke, field, tmp_path):
    tiny = tmp_path / "tiny.h5"
    latke.output("create", tiny, "--lattice", "2x2x2x2")
    assert "2x2x2x2" in latke.refusal("flow", field, tiny, "--time", 1, ranks=2)
    assert "too many ranks" in latke.refusal("measure", tiny, ranks=3)


def test_too_little_memory(latke, tmp_path):
    huge = ["create", tmp_path / "huge.h5", "--lattice", "512x512x512x512"]
    assert "memory" in latke.refusal(*huge, ranks=2)
    # A GPU's driver and the address sanitizer do not start under such a limit.
    on_cpu = latke.lines("info")[0]["backend"] in ("Serial", "OpenMP")
    if on_cpu and "ASAN_OPTIONS" not in os.environ:
        def limit():
            resource.setrlimit(resource.RLIMIT_AS, (2 << 30, 2 << 30))

        assert "memory" in latke.refusal(*huge[:-1], "48x48x48x48", preexec_fn=limit)
    assert not list(tmp_path.iterdir())


def test_no_file_is_replaced_without_force(latke, tmp_path):
    path = tmp_path / "field.h5"
    path.write_text("precious")
    assert "--force" in latke.refusal("create", path, "--lattice", "2x2x2x2", ranks=2)
    assert path.read_text() == "precious"
    latke.output("create", path, "--lattice", "2x2x2x2", "--force")
    assert latke.lines("stats", path)[0]["lattice"] == [2, 2, 2, 2]
