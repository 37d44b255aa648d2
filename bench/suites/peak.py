"""tare peak against likwid-bench on the same kernels, on one thread"""
import json
import math
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from bench.harness import Bench, worst
from bench.measure import CommandFailed

# likwid-bench calls STREAM's triad "stream", and adds "_mem" for non-temporal stores.
KERNELS = {
    ("load", False): "load",
    ("store", False): "store",
    ("store", True): "store_mem",
    ("copy", False): "copy",
    ("copy", True): "copy_mem",
    ("triad", False): "stream",
    ("triad", True): "stream_mem",
}
WIDTHS = {16: "_sse", 32: "_avx", 64: "_avx512"}


def timed(command: list[str], cache: Path) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, capture_output=True, text=True, check=False,
                          env=os.environ | {"XDG_CACHE_HOME": str(cache)})
    if done.returncode != 0:
        raise CommandFailed(f"{' '.join(command)} failed:\n{done.stderr[-2000:]}")
    return time.perf_counter() - start, done.stdout


def likwid(kernel: str, working_set: int, directory: Path) -> tuple[float, float]:
    """Returns how long it took, and the bytes a second that it found."""
    if not shutil.which("likwid-bench"):
        return math.nan, math.nan
    seconds, output = timed(["likwid-bench", "-t", kernel, "-w", f"N:{working_set // 10**6}MB:1"],
                            directory)
    return seconds, float(re.findall(r"MByte/s:\s*([\d.]+)", output)[0]) * 1e6


def run(bench: Bench) -> None:
    seconds, output = timed([str(bench.tare), "peak", "--format", "json"],
                            bench.directory / "peak-cache")
    rows = [row for row in json.loads(output)["bandwidth"] if row["threads"] == 1]
    suffix = WIDTHS[max(row["vector_bytes"] for row in rows)]
    results: list[tuple[str, float, float, float]] = []
    for row in rows:
        kernel = KERNELS[row["kernel"], row["non_temporal"]] + suffix
        # Neither figure counts write-allocate reads.
        results.append((kernel, row["useful_bytes_per_second"],
                        *likwid(kernel, row["working_set_bytes"], bench.directory)))
    bench.table(["kernel", "tare GB/s", "likwid GB/s", "ratio", "likwid s"],
                ([kernel, ours / 1e9, theirs / 1e9, ours / theirs, took]
                 for kernel, ours, took, theirs in results))
    bench.target("tare peak over likwid-bench (the worst kernel)",
                 1 / worst(theirs / ours for _, ours, _, theirs in results), at_least=0.95)
    bench.target("tare peak's time over that of likwid-bench's two quickest kernels",
                 seconds / sum(sorted(took for _, _, took, _ in results)[:2]), at_most=1)
