"""The examples give the values that their fields were made for."""
import re

import numpy as np
import pytest

from conftest import Program


def numbers(example, *arguments, **options):
    output = Program(example).output(*arguments, **options)
    return [float(word) for word in re.findall(r"-?\d[\d.e+-]*", output)]


def test_snapshot_stencil(tmp_path):
    peak = np.sin(2 * np.pi / 32)
    assert numbers("snapshot_stencil", ranks=2, cwd=tmp_path) == pytest.approx(
        [0, -peak, peak], abs=1e-6)


def test_gevolutions_field_has_no_divergence(data):
    found = numbers("snapshot_stencil", data / "gevolution_snap003_B.h5", ranks=3)
    assert 0 < max(-found[1], found[2]) < 3.6e-23


def test_milc_force_on_two_sub_communicators():
    first, second = numbers("milc_force", ranks=3)
    assert first == second == pytest.approx(24 * 4 / 3 * 0.5**2, rel=0.02)


def test_propagator_sum():
    assert numbers("propagator_sum", ranks=2) == pytest.approx(
        [512 * (2 - 2**-15), 256, 12 * 512, 3 * 512], rel=1e-5)


def test_meson_field():
    assert numbers("meson_field", ranks=2) == [512]
