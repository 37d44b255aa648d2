"""time and peak memory of tare count on seven single-threaded programs"""
from bench import programs
from bench.harness import PEERS, Bench, geometric_mean, slowdown, worst


def run(bench: Bench) -> None:
    results = {name: bench.against_peers(command)
               for name, command in bench.chosen(programs.speed_suite()).items()}
    if not results:
        return
    rows = results.values()
    means = {tool: geometric_mean(slowdown(row, tool) for row in rows) for tool in ["tare", *PEERS]}
    bench.peer_table(results)
    bench.table(["", *means], [["geometric mean over native", *means.values()]])
    bench.target("geometric mean over native", means["tare"], at_most=2.0)
    bench.target("slowest over native", worst(slowdown(row, "tare") for row in rows), at_most=3.0)
    bench.target("times faster than cachegrind", means["cachegrind"] / means["tare"], at_least=8)
    bench.target("highest peak memory over cachegrind's",
                 worst(row["tare"].peak_bytes / row["cachegrind"].peak_bytes for row in rows),
                 at_most=1)
