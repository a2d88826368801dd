"""Files written here with numpy, as other programs would write them, whole and damaged."""
import math
import random
import shutil

import h5py
import numpy as np
import pytest

from foreign import (flipped, ildg_records, lime, milc, nersc, openqcd, scidac_records, tags,
                     write_array)


def observables(line):
    return [line[key] for key in ("plaquette", "rectangle", "energy_clover", "charge")]


def untidy_ildg(links):
    """With the quirks of real files, and as an editor or another XML library would leave it."""
    (_, described), data, (_, sums) = ildg_records(links)
    described = "\n<?xml version='1.0'?>\r\n<!-- <lx>1</lx> -->" + described.replace(
        "<lx>5</lx>", '<i:lx a="1" >\r\n\t5 </i:lx >') + "\0"
    sums = sums.upper().replace("SUMA>", "suma>").replace("SUMB>", "sumb>")
    return lime([("alien", b"\xff\0<lx>"), data, ("ildg-format", described),
                 ("scidac-checksum", sums.replace("<suma>", "<suma> 0x")),
                 ("scidac-binary-data-of-a-generator", b"\1\2\3")]) + b"\n"


def test_every_encoding_gives_the_same_field(latke, field, links, tmp_path):
    contents = [
        (1e-13, nersc(links)),
        (1e-13, nersc(links, "<f8", rows=2)),
        (1e-13, nersc(links, "<f8", FLOATING_POINT="IEEE64")),
        (1e-13, nersc(links, ">f8", FLOATING_POINT="IEEE64")),
        (1e-13, nersc(links, newline=" \r\n", CREATOR="a = b", STORAGE_FORMAT="")),
        (1e-6, nersc(links, ">f4", rows=2, FLOATING_POINT=None)),
        (1e-6, nersc(links, "<f4", FLOATING_POINT="IEEE32")),
        (1e-13, lime(ildg_records(links))),
        (1e-13, lime(ildg_records(links)[:2])),
        (1e-13, lime(ildg_records(links[..., :2, :], rows=2))),
        (1e-13, untidy_ildg(links)),
        (1e-6, lime(scidac_records(links, ">f4"))),
        (1e-6, milc(links, "<")),
        (1e-6, milc(links, ">"))]
    files = []
    for number, (tolerance, content) in enumerate(contents):
        files.append((tolerance, tmp_path / f"{number}.h5"))
        files[-1][1].write_bytes(content)
    files.append((0, write_array(tmp_path / "double", links)))
    files.append((1e-6, write_array(tmp_path / "single", links.astype(">c8"))))
    files.append((0, write_array(tmp_path / "packed", links, compression="gzip")))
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
    "its format is not": lambda links: b"plaquette 0.59\n",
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
    "truncated: its record ildg-binary-data": lambda links: lime(ildg_records(links))[:-1000],
    "truncated inside the LIME": lambda links: lime(ildg_records(links)[:2]) + b"\x45\x67",
    "no LIME record starts": lambda links: lime(ildg_records(links)) + b"junk",
    "damaged: it states the checksum": lambda links: flipped(lime(scidac_records(links)), -1000),
    "5x7x3x90000": lambda links: lime(ildg_records(links, lt=90000)),
    "SU(2)": lambda links: lime(ildg_records(links[..., :2, :2], field="su2gauge")),
    "field is 'gauge'": lambda links: lime(ildg_records(links, field="gauge")),
    "an SU(2)": lambda links: lime(scidac_records(links[..., :2, :2])),
    "two lattices": lambda links: lime(scidac_records(links)[:1] + ildg_records(links, lx=7, ly=5)),
    "--lattice": lambda links: lime(ildg_records(links)[1:]),
    "2 gauge fields": lambda links: lime(ildg_records(links) * 2),
    "plaquette of 0.25": lambda links: lime(
        [("xlf-info", "plaquette = 0.25\r\n beta = 6"), *ildg_records(links)]),
    "link trace of 0.25": lambda links: lime(
        [("scidac-record-xml", tags(usqcdInfo=tags(plaq="", linktr=0.25))), *ildg_records(links)]),
    "plaquette of 0.5": lambda links: openqcd(links[:4, :2, :4, :4], trace=1.5),
    "a 4x4x2x4 lattice": lambda links: openqcd(links[:4, :2, :4, :4])[:-8],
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
    assert "SU(2)" in latke.refusal(
        "measure", write_array(tmp_path / "su2.h5", links[..., :2, :2]))
    assert "not an SU(3) gauge field" in latke.refusal(
        "measure", write_array(tmp_path / "scalar.h5", links[..., 0, 0, 0]))
    assert "not numbers" in latke.refusal("stats", write_array(tmp_path / "text.h5", [b"a", b"b"]))


def test_a_dataset_that_was_never_written_is_refused_at_once(latke, tmp_path):
    path = write_array(tmp_path / "empty.h5", None, shape=(64,) * 4 + (4, 3, 3), dtype="c16")
    assert "holds no data" in latke.refusal("measure", path)


def test_one_of_several_gauge_fields_is_chosen(latke, field, links, tmp_path):
    path = tmp_path / "two.lime"
    path.write_bytes(lime(ildg_records(2 * links) + ildg_records(links)))
    assert observables(latke.lines("measure", path, "--dataset", 2)[0]) == observables(
        latke.lines("measure", field)[0])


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
