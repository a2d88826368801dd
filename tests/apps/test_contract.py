"""`latke contract` against numpy."""
import h5py
import numpy as np
import pytest

import foreign

X = np.array([[0, 0, 0, 1j], [0, 0, 1j, 0], [0, -1j, 0, 0], [-1j, 0, 0, 0]])
Y = np.array([[0, 0, 0, -1], [0, 0, 1, 0], [0, 1, 0, 0], [-1, 0, 0, 0]])
GAMMA5 = np.diag([1, 1, -1, -1])
GAMMAS = {"Identity": np.eye(4), "GammaXGamma5": X @ GAMMA5, "SigmaXY": X @ Y}


def vectors(count, *site):
    generator = np.random.default_rng(count)
    return generator.normal(size=(count, 4, 3, 2, 5, *site, 2)).view("c16")[..., 0]


LEFT, RIGHT = vectors(7, 4, 3), vectors(37, 4, 3)


def expected(left, right, gamma, momentum):
    z, y, x = np.indices(left.shape[2:5])
    phase = np.exp(2j * np.pi * (momentum[0] * x / 5 + momentum[1] * y / 2 + momentum[2] * z / 3))
    return np.einsum("zyx,itzyxac,ab,jtzyxbc->tij", phase, left.conj(), gamma, right, optimize=True)


def matrices(folder, name):
    with h5py.File(folder / f"{name}.h5") as file:
        found = file[name]["a2aMatrix"][...]
    return found["re"] + 1j * found["im"]


@pytest.fixture
def call(tmp_path):
    def arguments(*more, left=None, right=None):
        left = left or foreign.write_array(tmp_path / "left.h5", LEFT)
        right = right or foreign.write_array(tmp_path / "right.h5", RIGHT)
        return ["contract", "--left", left, "--right", right, "--out", tmp_path / "out", *more]

    return arguments


def hadrons(numbers, dtype=">f8"):
    return [foreign.lime(foreign.hadrons_records(vector, index, dtype))
            for index, vector in enumerate(numbers)]


def hadrons_folder(folder, files):
    folder.mkdir()
    for index, content in enumerate(files):
        (folder / f"elem{index}.bin").write_bytes(content)
    return folder


@pytest.mark.parametrize("memory, ranks", [("1GiB", 1), ("900 kB", 3), ("120KiB", 2)])
def test_any_budget_gives_the_same_fields(latke, call, tmp_path, memory, ranks):
    done = latke.run(*call("--gamma", "all", "--momentum", "0,0,0", "-1,0.5,2", "--precision", 64,
                           "--memory", memory), ranks=ranks)
    assert done.returncode == 0, done.stderr
    assert ("blocks of 7 x 37" in done.stderr) == (memory == "1GiB")
    assert len(list((tmp_path / "out").iterdir())) == 32
    for name, gamma in GAMMAS.items():
        for suffix, momentum in [("0_0_0", (0, 0, 0)), ("-1_0.5_2", (-1, 0.5, 2))]:
            assert matrices(tmp_path / "out", f"{name}_{suffix}") == pytest.approx(
                expected(LEFT, RIGHT, gamma, momentum), abs=1e-11)


def test_the_layout_is_hadrons(latke, call, tmp_path):
    config = tmp_path / "mesons.toml"
    config.write_bytes(b'\xef\xbb\xbfgamma = ["Gamma5"]\r\nmomentum = [[0, -1, 0]]\r\n')
    latke.output(*call("--config", config))
    with h5py.File(tmp_path / "out/Gamma5_0_-1_0.h5") as file:
        assert list(file.attrs["_Grid_dataset_threshold"]) == [6]
        assert file.attrs["_Grid_dataset_threshold"].dtype == np.uint32
        group = file["Gamma5_0_-1_0"]
        assert list(group.attrs["gamma"]) == [b"Gamma5"] and group.attrs["gamma"].dtype == "S6"
        assert list(group.attrs["momentum"]) == [0, -1, 0] and group.attrs["momentum"].dtype == "f4"
        matrix = group["a2aMatrix"]
        assert matrix.dtype == np.dtype([("re", "f4"), ("im", "f4")])
        assert matrix.shape == (4, 7, 37) and matrix.chunks[0] == 4 and matrix.fletcher32
    assert "--force" in latke.refusal(*call("--config", config))
    latke.output(*call("--config", config, "--force"))


def test_hadrons_files_and_folders(latke, call, tmp_path):
    left = tmp_path / "w.0.bin"
    left.write_bytes(b"".join(hadrons(RIGHT, ">f4")))
    right = hadrons_folder(tmp_path / "v.0", hadrons(LEFT))
    latke.output(*call("--gamma", "SigmaXY", "--momentum", "1,0,0", "--memory", "200KiB",
                       left=left, right=right), ranks=2)
    assert matrices(tmp_path / "out", "SigmaXY_1_0_0") == pytest.approx(
        expected(RIGHT, LEFT, X @ Y, (1, 0, 0)), abs=1e-4)


def test_staggered_vectors_take_the_identity_alone(latke, call, tmp_path):
    numbers = vectors(4, 3).astype("c8")
    left = foreign.write_array(tmp_path / "staggered.h5", numbers)
    right = hadrons_folder(tmp_path / "v", hadrons(numbers[:3], ">f4"))
    assert "Identity alone" in latke.refusal(*call("--gamma", "Gamma5", left=left, right=right))
    assert "shape" in latke.refusal(*call("--gamma", "Identity", left=left))
    latke.output(*call("--gamma", "Identity", "--momentum", "0,0,1", left=left, right=right))
    spinless = numbers[..., None, :].astype("c16")
    assert matrices(tmp_path / "out", "Identity_0_0_1") == pytest.approx(
        expected(spinless, spinless[:3], np.eye(1), (0, 0, 1)), abs=1e-4)


def with_nan():
    numbers = RIGHT[:3].copy()
    numbers[2, 3, 2, 1, 4, 3, 2] = np.nan
    return hadrons(numbers)


GOOD = hadrons(RIGHT[:3])
DAMAGE = {
    "vector 2: it is damaged": [*GOOD[:2], foreign.flipped(GOOD[2], 5000)],
    "truncated": [*GOOD[:2], GOOD[2][:5000]],
    "lacks its checksum": [foreign.lime(foreign.hadrons_records(RIGHT[0], 0)[:4])],
    "index 2": [GOOD[0], GOOD[2]],
    "differs from the first": [GOOD[0], hadrons(RIGHT[:2], ">f4")[1]],
    "its lattice is 5x2x3x2": hadrons(RIGHT[:2, :2]),
    "NaN": with_nan(),
    "not a set of vectors": [foreign.milc(np.ones((2, 2, 2, 2, 4, 3, 3)))]}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_gets_one_message_and_leaves_no_file(latke, call, tmp_path, cause):
    right = tmp_path / "damaged"
    right.write_bytes(b"".join(DAMAGE[cause]))
    message = latke.refusal(*call("--gamma", "Gamma5", "--memory", "90KiB", right=right), ranks=2)
    assert message.startswith(f"latke: {right}: ") and cause in message
    assert not list(tmp_path.glob("out/*"))


@pytest.mark.parametrize("options, cause, status", [
    (["--gamma", "Gamma6"], "--gamma", 2),
    (["--gamma", "Gamma5", "--lattice", "5x2x3"], "--lattice", 2),
    (["--gamma", "Gamma5", "--momentum", "0,1"], "--momentum", 2),
    (["--gamma", "Gamma5", "--memory", "8 gallons"], "--memory", 2),
    (["--gamma", "Gamma5", "--memory", "1KiB"], "too small", 1),
    (["--gamma", "Gamma5", "--momentum", "1,0,0", "1.00000001,0,0"], "Gamma5_1_0_0", 1)])
def test_wrong_calls(latke, call, options, cause, status):
    assert cause in latke.refusal(*call(*options), status=status)


def test_a_folder_with_a_gap_is_refused(latke, call, tmp_path):
    folder = hadrons_folder(tmp_path / "v", GOOD)
    (folder / "elem1.bin").unlink()
    assert "lacks elem1.bin" in latke.refusal(*call("--gamma", "Gamma5", right=folder))
