"""Predicts the Wilson force's time on many GPUs. docs/performance.md lists the assumptions."""
import itertools
import math
from dataclasses import dataclass
from typing import Any

from perf_results import rows_of

SITE_BYTES = 384


@dataclass(frozen=True)
class Costs:
    """In seconds."""
    launch: float
    site: float
    pack_byte: float
    unpack_byte: float
    network_byte: float
    message: float


def measured_costs(single: dict[str, Any], split: dict[str, Any],
                   network_byte: float, message: float) -> dict[str, Costs]:
    """From the standard rows on one GPU, and the halo row on two ranks that share it."""
    rows = rows_of(single)
    small, large = (rows[f"force/wilson/f64/{n}x{n}x{n}x{n}"]["real_time"] / 1e3 for n in (16, 32))
    site = (large - small) / (32**4 - 16**4)
    launch = max(0.0, small - site * 16**4)
    halo = rows_of(split)["halo/links/f64/32x32x32x32"]
    halo_bytes = halo["GB/s"] * halo["real_time"] * 1e6
    pack, unpack = (halo[key] / 1e3 / halo_bytes for key in ("pack_ms", "unpack_ms"))
    on_device = 2 / (rows["ceiling/copy"]["GB/s"] * 1e9)
    return {"through the host": Costs(launch, site, pack, unpack, network_byte, message),
            "GPU-aware MPI": Costs(launch, site, on_device, on_device, network_byte, message)}


def force_time(costs: Costs, local: list[int], split: list[bool]) -> float:
    sites = math.prod(local)
    if not any(split):
        return costs.launch + costs.site * sites
    interior = math.prod(max(0, n - 2 * cut) for n, cut in zip(local, split))
    halo_bytes = SITE_BYTES * (math.prod(n + 2 * cut for n, cut in zip(local, split)) - sites)
    exchange = (2 * costs.launch + (math.pow(3, sum(split)) - 1) * costs.message
                + halo_bytes * (costs.pack_byte + costs.network_byte + costs.unpack_byte))
    boundary = sum(split) * costs.launch + costs.site * (sites - interior)
    return max(costs.launch + costs.site * interior, exchange) + boundary


def best_time(costs: Costs, lattice: list[int], doublings: int) -> float:
    """On the best grid of 2^doublings ranks."""
    grids = ([2**power for power in powers]
             for powers in itertools.product(range(doublings + 1), repeat=4)
             if sum(powers) == doublings)
    return min(force_time(costs, [-(-n // cuts) for n, cuts in zip(lattice, grid)],
                          [cuts > 1 for cuts in grid])
               for grid in grids if all(cuts <= n for n, cuts in zip(lattice, grid)))


def efficiency(costs: Costs, lattice: list[int], doublings: int) -> float:
    """Against the kernel's own rate, with no launches or messages."""
    ideal = costs.site * math.prod(lattice) / (1 << doublings)
    return ideal / best_time(costs, lattice, doublings)
