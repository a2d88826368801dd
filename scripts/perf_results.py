"""Reads latke-perf's JSON, for the scripts beside this file."""
from typing import Any

Row = dict[str, Any]


def rows_of(results: dict[str, Any]) -> dict[str, Row]:
    """By name. Of repeated runs, the median is taken."""
    return {row["name"].split("/iterations:")[0]: row for row in results["benchmarks"]
            if row.get("aggregate_name", "median") == "median" and not row.get("error_occurred")}


def describe(results: dict[str, Any]) -> str:
    context = results["context"]
    threads = f" x {context['threads']} threads" if context["backend"] == "OpenMP" else ""
    return f"{context['device']}, {context['backend']}, ranks: {context['ranks']}{threads}"


def prime_factors(number: int) -> list[int]:
    """Largest first."""
    for factor in range(2, number + 1):
        if number % factor == 0:
            return [*prime_factors(number // factor), factor]
    return []


def grown(lattice: list[int], ranks: int) -> list[int]:
    """One copy of the lattice for each rank, stacked along the later axes first."""
    extents = list(lattice)
    for step, factor in enumerate(prime_factors(ranks)):
        extents[-1 - step % len(extents)] *= factor
    return extents


def efficiencies(study: dict[str, Any]) -> dict[str, list[tuple[int, float, float]]]:
    """For each kernel of a series: ranks, milliseconds, and efficiency against its first run."""
    points: dict[str, list[tuple[int, float, float]]] = {}
    first_costs: dict[str, float] = {}
    for run in study["runs"]:
        for name, row in rows_of(run).items():
            if name.startswith("ceiling/"):
                continue
            kernel = name.rsplit("/", 1)[0]
            cost = row["real_time"] * (run["ranks"] if study["series"] == "strong" else 1)
            efficiency = first_costs.setdefault(kernel, cost) / cost
            points.setdefault(kernel, []).append((run["ranks"], row["real_time"], efficiency))
    return points
