"""Fixtures that run the built programs. CTest sets LATKE_BIN, LATKE_MPIEXEC and LATKE_TEST_DATA."""
import json
import os
import subprocess
from pathlib import Path

import pytest

from foreign import read_array


class Program:
    def __init__(self, name):
        self.name = name
        self.path = Path(os.environ["LATKE_BIN"]).resolve() / name

    def command(self, *arguments, ranks=1):
        launcher = [os.environ.get("LATKE_MPIEXEC", "mpiexec"), "-n", ranks] if ranks > 1 else []
        return [str(word) for word in (*launcher, self.path, *arguments)]

    def run(self, *arguments, ranks=1, **options):
        return subprocess.run(self.command(*arguments, ranks=ranks), capture_output=True,
                              text=True, timeout=600, **options)

    def output(self, *arguments, **options):
        done = self.run(*arguments, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def lines(self, *arguments, **options):
        output = self.output(*arguments, "--json", **options)
        return [json.loads(line) for line in output.splitlines()]

    def refusal(self, *arguments, status=1, **options):
        """The one message of a call that must fail."""
        done = self.run(*arguments, **options)
        assert done.returncode == status, done.stderr
        messages = [line for line in done.stderr.splitlines() if line.startswith(f"{self.name}: ")]
        assert len(messages) == 1, done.stderr
        if options.get("ranks", 1) == 1:
            lines = done.stderr.splitlines()
            assert [line for line in lines if not line.endswith(" remaining")] == messages
        return messages[0]


@pytest.fixture(scope="session")
def latke():
    return Program("latke")


@pytest.fixture(scope="session")
def perf():
    return Program("latke-perf")


@pytest.fixture(scope="session")
def data():
    folder = os.environ.get("LATKE_TEST_DATA")
    if not folder:
        pytest.skip("LATKE_TEST_DATA names no folder of other programs' files")
    return Path(folder)


@pytest.fixture(scope="session")
def field(latke, tmp_path_factory):
    """Random links on a lattice of odd extents."""
    path = tmp_path_factory.mktemp("fields") / "hot.h5"
    latke.output("create", path, "--lattice", "5x7x3x9", "--seed", 1)
    return path


@pytest.fixture(scope="session")
def links(field):
    return read_array(field)
