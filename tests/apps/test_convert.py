"""What `latke convert` writes, against the bytes that numpy makes of the same links."""
import resource
import xml.etree.ElementTree as xml

import h5py
import numpy as np
import pytest

import foreign


@pytest.fixture(scope="module")
def even(latke, tmp_path_factory):
    """A file of random links on a lattice that every format holds, and its links."""
    path = tmp_path_factory.mktemp("even") / "hot.h5"
    latke.output("create", path, "--lattice", "4x6x2x8", "--seed", 3)
    return path, foreign.read_array(path)


@pytest.fixture
def converted(latke, even, tmp_path):
    def convert(*options, name="out"):
        latke.output("convert", even[0], tmp_path / name, "--format", *options, ranks=3)
        assert list(tmp_path.iterdir()) == [tmp_path / name]
        return (tmp_path / name).read_bytes()

    return convert


@pytest.mark.parametrize("options, dtype, rows", [
    ([], ">f8", 3), (["--two-rows", "--precision", 32], ">f4", 2)])
def test_nersc(converted, even, options, dtype, rows):
    header, data = foreign.split_nersc(converted("nersc", *options, name="a\nEND_HEADER\n"))
    model, expected = foreign.split_nersc(foreign.nersc(even[1], dtype, rows))
    assert data == expected
    assert float(header["LINK_TRACE"]) == pytest.approx(float(model.pop("LINK_TRACE")), abs=1e-15)
    assert float(header["PLAQUETTE"]) == pytest.approx(foreign.plaquette(even[1]), abs=1e-15)
    assert model.items() <= header.items() and header["SEQUENCE_NUMBER"] == "0"


@pytest.mark.parametrize("form, bits", [("ildg", 64), ("scidac", 32)])
def test_lime(converted, even, form, bits):
    records = dict(foreign.split_lime(converted(form, "--precision", bits, name="<a>&b")))
    (kind, data), (_, sums) = foreign.data_records(f"{form}-binary-data", even[1], f">f{bits // 8}")
    assert records.pop(kind) == data
    assert records.pop("ildg-data-lfn", None) == (b"<a>&b\0" if form == "ildg" else None)
    trees = {kind: xml.fromstring(text.rstrip(b"\0")) for kind, text in records.items()}
    for name in ("suma", "sumb"):
        assert trees["scidac-checksum"].findtext(name) == xml.fromstring(sums).findtext(name)
    assert "<a>&b" in trees["scidac-record-xml"].findtext("info")
    assert trees["scidac-private-file-xml"].findtext("dims").split() == ["4", "6", "2", "8"]


def test_milc(converted, even):
    found, expected = converted("milc", "--precision", 32), foreign.milc(even[1])
    assert found[:20] == expected[:20] and found[84:] == expected[84:]


def test_openqcd(latke, converted, even, tmp_path):
    found, expected = converted("openqcd"), foreign.openqcd(even[1])
    assert found[:16] == expected[:16] and found[24:] == expected[24:]
    (tmp_path / "out").write_bytes(expected)
    latke.output("convert", tmp_path / "out", tmp_path / "back", "--format", "hdf5",
                 "--ranks", "2x1x2x1", ranks=4)
    assert np.array_equal(foreign.read_array(tmp_path / "back"), even[1])


def test_precision_is_kept_and_what_is_left_behind_is_told(latke, even, tmp_path):
    path = tmp_path / "in"
    path.write_bytes(foreign.lime([("my-notes", "x"), *foreign.ildg_records(even[1], ">f4")]))
    done = latke.run("convert", path, tmp_path / "out", "--format", "hdf5")
    assert done.returncode == 0 and "left behind my-notes" in done.stderr
    found = foreign.read_array(tmp_path / "out")
    assert found.dtype == np.complex64 and np.array_equal(found, even[1].astype("c8"))


def test_latfield2_has_array_types(latke, tmp_path):
    values = np.arange(120).reshape(2, 3, 4, 5) * (1 + 2j)
    latke.output("convert", foreign.write_array(tmp_path / "in", values), tmp_path / "out",
                 "--format", "latfield2", "--lattice", "4x3x2", ranks=2)
    with h5py.File(tmp_path / "out") as file:
        data = file["data"]
        assert data.shape == (2, 3, 4) and data.dtype.shape == (5,)
        assert np.array_equal(data[...]["real"] + 1j * data[...]["imaginary"], values)
    assert latke.lines("stats", tmp_path / "out")[0]["max"][-2:] == [119, 238]


@pytest.mark.parametrize("options, cause, status", [
    (["milc"], "--precision 32", 1),
    (["milc", "--precision", 64], "32 bits only", 2),
    (["openqcd", "--precision", 32], "64 bits only", 2),
    (["openqcd"], "even extents", 1),
    (["ildg", "--two-rows"], "only NERSC", 2),
    (["nersc", "--two-rows"], "off SU(3)", 1),
    (["tiff"], "--format", 2)])
def test_forms_that_cannot_hold_the_field(latke, links, tmp_path, options, cause, status):
    fat = foreign.write_array(tmp_path / "fat.h5", 2 * links)
    assert cause in latke.refusal("convert", fat, tmp_path / "out", "--format", *options,
                                  status=status, ranks=2)
    assert list(tmp_path.iterdir()) == [fat]


@pytest.mark.parametrize("form", ["hdf5", "ildg"])
def test_a_failed_write_leaves_the_old_file(latke, tmp_path, form):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (30 << 20, 30 << 20))

    large, out = tmp_path / "large.h5", tmp_path / "out"
    latke.output("create", large, "--lattice", "16x16x16x16", "--start", "cold")
    out.write_text("precious")
    assert f"{out}: cannot write it" in latke.refusal(
        "convert", large, out, "--format", form, "--force", preexec_fn=limit)
    assert out.read_text() == "precious" and len(list(tmp_path.iterdir())) == 2
    assert "No such file" in latke.refusal("convert", large, tmp_path / "a/b", "--format", form)
