"""python3 -c pass, which runs much code once"""
from bench.harness import Bench, slowdown
from bench.programs import PYTHON


def run(bench: Bench) -> None:
    results = bench.against_peers([PYTHON, "-c", "pass"], ["cachegrind"], short=True)
    bench.peer_table({"python3 -c pass": results})
    bench.target("times faster than cachegrind", slowdown(results, "cachegrind", over="tare"),
                 at_least=12)
