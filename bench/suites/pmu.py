"""the virtual PMU: the cost of a counter read, and of having counters open"""
import subprocess

from bench import measure, programs
from bench.harness import Bench, geometric_mean, slowdown, worst
from bench.programs import Command

LIBRARY = "./own_counters.so"
METHODS = ("read", "rdpmc")
OPEN = {"plain": 0, "instructions": 1, "with loads and stores": 3}


def counting_itself(bench: Bench, command: Command, counters: int, *settings: str) -> Command:
    return bench.counted(["env", f"LD_PRELOAD={LIBRARY}", f"COUNTERS={counters}", *settings, *command])


def read_costs(bench: Bench, command: Command) -> list[float]:
    runs = []
    for _ in range(bench.runs):
        measure.run(counting_itself(bench, command, 1, "READ_COSTS=costs"), bench.directory)
        runs.append([float(word) for word in (bench.directory / "costs").read_text().split()])
    return [min(costs) for costs in zip(*runs)]


def reads(bench: Bench) -> None:
    small, large = read_costs(bench, ["true"]), read_costs(bench, programs.speed_suite()["cc1"])
    bench.table(["counter read", "ns in true", "ns in cc1"], zip(METHODS, small, large))
    bench.target("a counter read in cc1 over one in true (worse method)",
                 worst(b / a for a, b in zip(small, large)), at_most=1.2)
    print()


def open_counters(bench: Bench) -> None:
    results = {name: bench.compare({kind: counting_itself(bench, command, counters)
                                    for kind, counters in OPEN.items()}, runs=1)
               for name, command in bench.chosen(programs.speed_suite()).items()}
    if not results:
        return
    kinds = list(OPEN)[1:]
    bench.table(["program", "plain count s", *(f"{kind} x" for kind in kinds)],
                ([name, row["plain"].seconds, *(slowdown(row, kind, "plain") for kind in kinds)]
                 for name, row in results.items()))
    for kind in kinds:
        bench.target(f"counters open ({kind}) over plain count (geometric mean)",
                     geometric_mean(slowdown(row, kind, "plain") for row in results.values()),
                     at_most=1.5)


def run(bench: Bench) -> None:
    subprocess.run(["gcc", "-O2", "-shared", "-fPIC", programs.WORKLOADS / "own_counters.c", "-o",
                    LIBRARY], cwd=bench.directory, check=True)
    reads(bench)
    open_counters(bench)
