"""tare sample against perf record, at the same rate"""
from bench.harness import Bench, slowdown
from bench.programs import PYTHON

PROGRAMS = {
    "python3 -c pass": [PYTHON, "-c", "pass"],
    "python3, a long sum": [PYTHON, "-c", "sum(i * i for i in range(10**7))"],
}
RATE = "3989"


def run(bench: Bench) -> None:
    tare = [str(bench.tare), "sample", "-o", "bench.tare"]
    perf = ["perf", "record", "-q", "--no-buildid-cache", "--no-bpf-event", "--all-user"]
    results = {name: bench.compare({
        "native": command,
        "tare": [*tare, "-F", RATE, "--", *command],
        "ptrace": [*tare, "-e", "ptrace", "--", *command],
        "perf": [*perf, "-F", RATE, "-o", "perf.data", "--", *command],
    }) for name, command in bench.chosen(PROGRAMS).items()}
    bench.table(["program", "native s", "tare x", "by ptrace x", "perf record x"],
                ([name, row["native"].seconds, *(slowdown(row, t) for t in ("tare", "ptrace", "perf"))]
                 for name, row in results.items()))
    for name, row in results.items():
        bench.target(f"{name}, time over perf record's", slowdown(row, "tare", over="perf"),
                     at_most=1)
