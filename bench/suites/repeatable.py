"""tare count --repeatable against plain tare count, on the speed suite and on start-up"""
from bench import programs
from bench.harness import Bench, Result, geometric_mean, slowdown, worst
from bench.programs import Command


def measure(bench: Bench, command: Command, short: bool) -> dict[str, Result]:
    plain = tare, count, *rest = bench.counted(command)
    return bench.compare({"plain": plain, "repeatable": [tare, count, "--repeatable", *rest]},
                         runs=3 * bench.runs if short else None)


def run(bench: Bench) -> None:
    commands = programs.speed_suite() | {"start-up": [programs.PYTHON, "-c", "pass"]}
    results = {name: measure(bench, command, short=name == "start-up")
               for name, command in bench.chosen(commands).items()}
    if not results:
        return
    costs = {name: slowdown(row, "repeatable", "plain") for name, row in results.items()}
    bench.table(["program", "count s", "--repeatable s", "--repeatable x"],
                ([name, row["plain"].seconds, row["repeatable"].seconds, costs[name]]
                 for name, row in results.items()))
    bench.target("--repeatable over plain count (geometric mean)", geometric_mean(costs.values()),
                 at_most=1.15)
    bench.target("--repeatable over plain count (slowest)", worst(costs.values()), at_most=1.15)
