"""Files written here with numpy, as other programs would write them, whole and damaged."""
import math
import random
import shutil

import h5py
import numpy as np
import pytest


def nersc(links, dtype=">f8", rows=3, newline="\n", **changes):
    reals = np.ascontiguousarray(links[..., :rows, :]).view("f8").astype(dtype)
    header = {
        "DATATYPE": "4D_SU3_GAUGE" + ("_3x3" if rows == 3 else ""),
        **{f"DIMENSION_{axis + 1}": links.shape[3 - axis] for axis in range(4)},
        "CHECKSUM": f"{reals.view(dtype[0] + 'u4').sum(dtype='u4'):x}",
        "LINK_TRACE": np.trace(links, axis1=-2, axis2=-1).real.mean() / 3,
        "FLOATING_POINT": f"IEEE{8 * reals.itemsize}{'BIG' if dtype[0] == '>' else 'LITTLE'}",
        **changes}
    lines = [f"{key} = {value}" for key, value in header.items() if value is not None]
    return newline.join(["BEGIN_HEADER", *lines, "END_HEADER", ""]).encode() + reals.tobytes()


def milc(links, order="<"):
    reals = links.view("f8").astype(order + "f4")
    words = reals.view(order + "u4").ravel().astype("u8")
    shifted = [words << (np.arange(words.size, dtype="u8") % period) for period in (29, 31)]
    sums = [int(np.bitwise_xor.reduce(s | s >> 32)) & 0xFFFFFFFF for s in shifted]
    header = np.array([20103, *links.shape[3::-1], *[0] * 17, *sums], order + "u4")
    return header.tobytes() + reals.tobytes()


def flipped(content, place):
    return content[:place] + bytes([content[place] ^ 4]) + content[place + 1:]


def observables(line):
    return [line[key] for key in ("plaquette", "rectangle", "energy_clover", "charge")]


def write_array(path, array, name="data"):
    with h5py.File(path, "w") as file:
        file[name] = array
    return path


def test_every_encoding_gives_the_same_field(latke, field, links, tmp_path):
    contents = [
        (1e-13, nersc(links)),
        (1e-13, nersc(links, "<f8", rows=2)),
        (1e-13, nersc(links, "<f8", FLOATING_POINT="IEEE64")),
        (1e-13, nersc(links, ">f8", FLOATING_POINT="IEEE64")),
        (1e-13, nersc(links, newline=" \r\n", CREATOR="a = b", STORAGE_FORMAT="")),
        (1e-6, nersc(links, ">f4", rows=2, FLOATING_POINT=None)),
        (1e-6, nersc(links, "<f4", FLOATING_POINT="IEEE32")),
        (1e-6, milc(links, "<")),
        (1e-6, milc(links, ">"))]
    files = []
    for number, (tolerance, content) in enumerate(contents):
        files.append((tolerance, tmp_path / f"{number}.h5"))
        files[-1][1].write_bytes(content)
    files.append((0, write_array(tmp_path / "double", links)))
    files.append((1e-6, write_array(tmp_path / "single", links.astype(">c8"))))
    expected = observables(latke.lines("measure", field)[0])
    found = latke.lines("measure", *[path for _, path in files], "--ranks", "2x1x1x2", ranks=4)
    assert len(found) == len(files)
    for (tolerance, path), line in zip(files, found):
        assert observables(line) == pytest.approx(expected, rel=0, abs=tolerance), path


def with_nan(links):
    damaged = links.copy()
    damaged[-1, -1, -1, -1, 3, 2, 2] = math.nan
    return damaged


DAMAGE = {
    "empty": lambda links: b"",
    "not HDF5, NERSC or MILC": lambda links: b"plaquette 0.59\n",
    "truncated or": lambda links: nersc(links)[:-1],
    "truncated inside": lambda links: milc(links)[:50],
    "too long": lambda links: milc(links) + b"\0" * 288,
    "checksum": lambda links: flipped(nersc(links), -100),
    "states the checksum": lambda links: flipped(milc(links), -100),
    "plaquette": lambda links: nersc(links, PLAQUETTE=0.5),
    "link trace": lambda links: nersc(links, LINK_TRACE=0.5),
    "5x7x3x100000000": lambda links: nersc(links, DIMENSION_4=10**8),
    "impossible lattice": lambda links: nersc(links, DIMENSION_1=-5),
    "DIMENSION_2": lambda links: nersc(links, DIMENSION_2="7.5"),
    "lacks DIMENSION_3": lambda links: nersc(links, DIMENSION_3=None),
    "SU(4)": lambda links: nersc(links, DATATYPE="4D_SU4_GAUGE"),
    "TIDSP32": lambda links: nersc(links, FLOATING_POINT="TIDSP32"),
    "END_HEADER": lambda links: nersc(links)[:60],
    "NaN": lambda links: milc(with_nan(links))}


@pytest.mark.parametrize("cause", DAMAGE)
def test_damage_gets_one_message(latke, links, tmp_path, cause):
    path = tmp_path / "damaged"
    path.write_bytes(DAMAGE[cause](links))
    prefix, _, message = latke.refusal("measure", path, ranks=2).partition(f"{path}: ")
    assert prefix == "latke: " and cause in message


def test_missing_files_and_wrong_datasets(latke, field, links, tmp_path):
    assert "absent: cannot open it: No such file" in latke.refusal(
        "measure", field, tmp_path / "absent", ranks=2)
    assert "not a regular file" in latke.refusal("stats", tmp_path)
    named = write_array(tmp_path / "named.h5", links, "links")
    assert "no dataset 'data'" in latke.refusal("measure", named)
    assert latke.lines("measure", named, "--dataset", "links")[0]["lattice"] == [5, 7, 3, 9]
    assert "(9, 3, 7, 5, 4, 2, 2)" in latke.refusal(
        "measure", write_array(tmp_path / "su2.h5", links[..., :2, :2]))
    assert "not an SU(3) gauge field" in latke.refusal(
        "measure", write_array(tmp_path / "scalar.h5", links[..., 0, 0, 0]))
    assert "not numbers" in latke.refusal("stats", write_array(tmp_path / "text.h5", [b"a", b"b"]))


def test_saved_fields_are_plain_arrays_with_a_checksum(latke, field, links, tmp_path):
    assert links.shape == (9, 3, 7, 5, 4, 3, 3) and links.dtype == np.complex128
    assert np.abs(np.linalg.det(links) - 1).max() < 1e-14
    golden = np.uint64(0x9E3779B97F4A7C15)
    mixed = links.view("u8").ravel() + np.arange(1, 2 * links.size + 1, dtype="u8") * golden
    mixed = (mixed ^ mixed >> 32) * golden
    edited = shutil.copy(field, tmp_path)
    with h5py.File(edited, "r+") as file:
        attributes = file["data"].attrs
        assert attributes["checksum"] == (mixed ^ mixed >> 32).sum()
        assert list(attributes["lattice"]) == [5, 7, 3, 9]
        assert attributes["kind"] == "gauge" and "--seed 1" in attributes["history"]
        attributes["latke_format_version"] = 2
    assert "needs a newer Latke" in latke.refusal("measure", edited)


def test_stats_are_exact(latke, tmp_path):
    generator = random.Random(1)
    values = np.array([generator.gauss(0, 1) for _ in range(4 * 5 * 6 * 3)]).reshape(4, 5, 6, 3)
    path = write_array(tmp_path / "vector.h5", values)
    assert latke.lines("stats", path, "--lattice", "6x5x4", ranks=3) == [{
        "lattice": [6, 5, 4],
        "sum": [math.fsum(values[..., c].ravel()) for c in range(3)],
        "min": list(values.min(axis=(0, 1, 2))),
        "max": list(values.max(axis=(0, 1, 2)))}]
    special = np.array([complex(1, math.inf), complex(math.nan, 2)], "c8")
    assert latke.lines("stats", write_array(path, special)) == [
        {"lattice": [2], "sum": ["nan", "inf"], "min": ["nan", 2], "max": ["nan", "inf"]}]
