"""short commands, which run much code once"""
from bench.harness import Bench, slowdown
from bench.programs import PYTHON, small_project

TIMES_FASTER = {"python3-pass": 25, "true": 25, "make": 15}


def run(bench: Bench) -> None:
    commands = bench.chosen({"python3-pass": [PYTHON, "-c", "pass"], "true": ["/bin/true"],
                             "make": small_project(bench.directory, 20)})
    results = {name: bench.against_peers(command, ["cachegrind"], short=name != "make")
               for name, command in commands.items()}
    if not results:
        return
    bench.peer_table(results)
    for name, row in results.items():
        bench.target(f"{name}, times faster than cachegrind",
                     slowdown(row, "cachegrind", over="tare"), at_least=TIMES_FASTER[name])
