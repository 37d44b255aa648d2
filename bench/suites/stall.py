"""error of tare memory's stall fraction, on kernels whose true stall is measured too"""
import math
import statistics
from dataclasses import dataclass

from bench import kernels, measure
from bench.harness import Bench
from bench.kernels import MIB, Kernel

FITS_IN_L1 = 16384
SIZES = [2 * MIB, 16 * MIB, 256 * MIB]
KERNEL_SECONDS = 0.1
TRIAL_OPS = 400_000
# The usual rule of thumb for cachegrind's counts, in cycles.
FIRST_LEVEL_MISS, LAST_LEVEL_MISS = 10, 100


@dataclass
class Case:
    """All in percentage points."""

    name: str
    least: float
    most: float
    value: float
    low: float
    high: float
    cachegrind: float

    def error(self, estimate: float) -> float:
        return abs(estimate - min(max(estimate, self.least), self.most))


def truth(kernel: Kernel, size: int, ops: int) -> float:
    """From the best of three interleaved runs."""
    pairs = [(kernel.seconds(FITS_IN_L1, ops), kernel.seconds(size, ops)) for _ in range(3)]
    small, large = min(pair[0] for pair in pairs), min(pair[1] for pair in pairs)
    return 100 * max(0, 1 - small / large)


def fixed_cost_estimate(bench: Bench, kernel: Kernel, size: int, ops: int) -> float:
    if "cachegrind" not in bench.peers:
        return math.nan
    measure.run(kernels.SIMULATING_CACHEGRIND + kernel.command(size, ops), bench.directory)
    counts: dict[str, int] = {}
    function = ""
    for line in (bench.directory / "cachegrind.out").read_text().splitlines():
        if line.startswith("events:"):
            counts = dict.fromkeys(line.split()[1:], 0)
        elif line.startswith("fn="):
            function = line[3:]
        elif function == kernel.function and line[:1].isdigit():
            for event, count in zip(counts, line.split()[1:]):
                counts[event] += int(count)
    stalled = (FIRST_LEVEL_MISS * (counts["D1mr"] + counts["D1mw"])
               + LAST_LEVEL_MISS * (counts["DLmr"] + counts["DLmw"]))
    return 100 * stalled / (stalled + counts["Ir"])


def measure_case(bench: Bench, kernel: Kernel, size: int) -> Case:
    ops = int(TRIAL_OPS * KERNEL_SECONDS / kernel.seconds(size, TRIAL_OPS))
    truths = [truth(kernel, size, ops) for _ in range(2)]
    stall = kernel.report(bench, size, ops)["memory_stall"]
    truths.append(truth(kernel, size, ops))
    return Case(f"{kernel.name} {size // MIB} MiB", min(truths), max(truths), 100 * stall["value"],
                100 * stall["low"], 100 * stall["high"],
                fixed_cost_estimate(bench, kernel, size, ops))


def run(bench: Bench) -> None:
    built = kernels.build(bench)
    cases = [measure_case(bench, built[name], size)
             for name in bench.chosen({name: [] for name in built}) for size in SIZES]
    if not cases:
        return
    bench.table(["kernel", "truth from", "to", "tare", "low", "high", "error", "cachegrind",
                 "its error"],
                ([case.name, case.least, case.most, case.value, case.low, case.high,
                  case.error(case.value), case.cachegrind, case.error(case.cachegrind)]
                 for case in cases))
    errors = [case.error(case.value) for case in cases]
    peer_errors = [case.error(case.cachegrind) for case in cases]
    bench.table(["points of error", "mean", "worst"],
                [["tare", statistics.fmean(errors), max(errors)],
                 ["cachegrind, fixed costs", statistics.fmean(peer_errors), max(peer_errors)]])
    bench.target("mean error in points", statistics.fmean(errors), at_most=5)
    bench.target("worst error in points", max(errors), at_most=20)
    bench.target("share of cases whose bounds hold the truth",
                 statistics.fmean(case.low <= case.most and case.least <= case.high
                                  for case in cases), at_least=0.9)
    bench.target("mean distance between the bounds",
                 statistics.fmean(case.high - case.low for case in cases), at_most=30)
