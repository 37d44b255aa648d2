"""tare memory's traffic against the bytes that kernels are known to move"""
from bench import kernels
from bench.harness import Bench
from bench.kernels import MIB

LARGE, SMALL = 1024 * MIB, MIB // 4
# The bytes that one op reads and writes when nothing is cached. A store reads its line first.
KNOWN = {"sum": (8, 0), "fill": (8, 8), "copy": (16, 8), "triad": (24, 8), "gather": (64, 0),
         "update": (64, 64)}
BYTES_MOVED = 1024 * MIB


def run(bench: Bench) -> None:
    built = kernels.build(bench)
    rows: list[list[str | float]] = []
    errors, cached_shares = [], []
    for name in bench.chosen({name: [] for name in KNOWN}):
        ops = BYTES_MOVED // sum(KNOWN[name])
        known = [ops * each for each in KNOWN[name]]
        large, small = ([report[f"memory_{way}_bytes"] for way in ("read", "write")]
                        for report in (built[name].report(bench, size, ops)
                                       for size in (LARGE, SMALL)))
        errors.append(100 * sum(abs(a - b) for a, b in zip(large, known)) / BYTES_MOVED)
        cached_shares.append(100 * sum(small) / BYTES_MOVED)
        rows.append([name, *(count / MIB for pair in zip(known, large) for count in pair),
                     errors[-1], cached_shares[-1]])
    if not rows:
        return
    bench.table(["kernel", "known read MiB", "tare", "known written MiB", "tare", "error %",
                 "in cache %"], rows)
    bench.target("worst error in percent", max(errors), at_most=10)
    bench.target("most traffic when it fits in cache, in percent", max(cached_shares), at_most=1)
