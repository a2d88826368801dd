"""latke-perf's rows run and pass their own checks. No test here looks at a time."""
import json

import pytest


@pytest.mark.parametrize("precision, ranks", [(64, 1), (32, 2)])
def test_every_kernel_runs_on_any_lattice(perf, tmp_path, precision, ranks):
    out = tmp_path / "results.json"
    perf.output("--lattice", "5x4x3x6", "--precision", precision, "--seconds", 0,
                f"--benchmark_out={out}", ranks=ranks, cwd=tmp_path)
    results = json.loads(out.read_text())
    assert results["context"]["backend"] in ("Serial", "OpenMP", "Cuda", "HIP", "SYCL")
    assert results["context"]["ranks"] == str(ranks)
    rows = {row["name"].split("/iterations")[0]: row for row in results["benchmarks"]}
    assert rows["ceiling/copy"]["GB/s"] > 0 and rows["ceiling/fma"]["GFLOP/s"] > 0
    for kernel in ("su3_multiply/shared", "force/general48", "sum/propagator",
                   "site_loop/laplacian", "contract/n64_from_fields"):
        assert rows[f"{kernel}/f{precision}/5x4x3x6"]["share"] > 0
    assert list(tmp_path.iterdir()) == [out]


def test_wrong_calls(perf, tmp_path):
    assert "--lattice" in perf.refusal("--lattice", "8x0", status=2)
    assert "--benchmark_bogus" in perf.refusal("--benchmark_bogus=1", status=2)
    assert "cannot write" in perf.refusal(f"--benchmark_out={tmp_path}/absent/out.json", ranks=2)


def test_su3_bench_figures(perf):
    lines = perf.output("--su3-bench", "--lattice", "8x8x8x8", "--seconds", 0).splitlines()
    figures = {line[:21].strip(): line[21:] for line in lines}
    assert float(figures["GFLOP/s"]) / float(figures["GByte/s"]) == pytest.approx(864 / 576)
