"""tare stat beside perf stat, each with its usual events"""
import shutil

from bench.harness import Bench, slowdown
from bench.programs import PYTHON

PROGRAMS = {
    "true": ["true"],
    "python3 -c pass": [PYTHON, "-c", "pass"],
    "300 processes": ["sh", "-c", "for i in $(seq 300); do /bin/true; done"],
}


def run(bench: Bench) -> None:
    if not shutil.which("perf"):
        print("Skipped: perf is not installed.")
        return
    results = {
        name: bench.compare({
            "native": command,
            "tare": [str(bench.tare), "stat", "-o", "bench.tare", "--", *command],
            "perf": ["perf", "stat", "--", *command],
        }, runs=3 * bench.runs)
        for name, command in bench.chosen(PROGRAMS).items()
    }
    bench.table(["program", "native s", "tare x", "perf x", "tare MiB", "perf MiB"],
                ([name, row["native"].seconds, slowdown(row, "tare"), slowdown(row, "perf"),
                  row["tare"].peak_mib, row["perf"].peak_mib] for name, row in results.items()))
    for name, row in results.items():
        bench.target(f"time over perf stat's, {name}", slowdown(row, "tare", over="perf"),
                     at_most=1)
