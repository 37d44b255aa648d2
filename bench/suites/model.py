"""time and memory of tare memory, against cachegrind with its cache simulation"""
from bench import kernels, measure, programs
from bench.harness import Bench, Result, geometric_mean, slowdown
from bench.programs import Command
from bench.suites.length import loop


def compare(bench: Bench, command: Command) -> dict[str, Result]:
    commands = {"native": command, "tare": kernels.modelled(bench, command)}
    if "cachegrind" in bench.peers:
        commands["cachegrind"] = kernels.SIMULATING_CACHEGRIND + command
    return {"cachegrind": Result()} | bench.compare(commands, once=["cachegrind"])


def run(bench: Bench) -> None:
    measure.run(kernels.modelled(bench, ["true"]), bench.directory)  # measures the machine, once
    results = {name: compare(bench, command)
               for name, command in bench.chosen(programs.speed_suite()).items()}
    if not results:
        return
    bench.peer_table(results)
    bench.target("times faster than cachegrind (geometric mean)",
                 geometric_mean(slowdown(row, "cachegrind", "tare") for row in results.values()),
                 at_least=3)
    lengths = {"short": kernels.modelled(bench, loop(1_000_000)),
               "long": kernels.modelled(bench, loop(10_000_000))}
    peaks = bench.compare(lengths, once=lengths)
    bench.target("peak memory of a run ten times as long, over the short one's",
                 peaks["long"].peak_bytes / peaks["short"].peak_bytes, at_most=1.05)
