"""tare count --stacks against callgrind, on the programs of the speed suite"""
from bench import programs
from bench.harness import PEERS, Bench, Result, geometric_mean, slowdown
from bench.programs import Command


def measure(bench: Bench, command: Command) -> dict[str, Result]:
    tare, count, *rest = bench.counted(command)
    commands = {"native": command, "stacks": [tare, count, "--stacks", *rest]}
    if "callgrind" in bench.peers:
        commands["callgrind"] = PEERS["callgrind"] + command
    return {"callgrind": Result()} | bench.compare(commands, once=["callgrind"])


def run(bench: Bench) -> None:
    results = {name: measure(bench, command)
               for name, command in bench.chosen(programs.speed_suite()).items()}
    if not results:
        return
    bench.table(
        ["program", "native s", "--stacks x", "callgrind x", "--stacks MiB", "callgrind MiB"],
        ([name, row["native"].seconds, slowdown(row, "stacks"), slowdown(row, "callgrind"),
          row["stacks"].peak_mib, row["callgrind"].peak_mib] for name, row in results.items()))
    bench.target("--stacks, times faster than callgrind (geometric mean)",
                 geometric_mean(slowdown(row, "callgrind", "stacks") for row in results.values()),
                 at_least=10)
