"""time and peak memory of tare count on thirteen single-threaded programs"""
from collections.abc import Sequence

from bench import programs
from bench.harness import PEERS, Bench, geometric_mean, slowdown, worst


def measure(bench: Bench, commands: dict[str, programs.Command], peers: Sequence[str]) -> None:
    results = {name: bench.against_peers(command, peers)
               for name, command in bench.chosen(commands).items()}
    if not results:
        return
    rows = results.values()
    means = {tool: geometric_mean(slowdown(row, tool) for row in rows) for tool in ["tare", *peers]}
    bench.peer_table(results)
    bench.table(["", *means], [["geometric mean over native", *means.values()]])
    bench.target("geometric mean over native", means["tare"], at_most=1.45)
    bench.target("slowest over native", worst(slowdown(row, "tare") for row in rows), at_most=2.1)
    if peers:
        bench.target("times faster than cachegrind", means["cachegrind"] / means["tare"], at_least=8)
        bench.target("highest peak memory over cachegrind's",
                     worst(row["tare"].peak_bytes / row["cachegrind"].peak_bytes for row in rows),
                     at_most=1)
    print()


def run(bench: Bench) -> None:
    measure(bench, programs.speed_suite(), list(PEERS))
    measure(bench, programs.other_kinds(), [])
