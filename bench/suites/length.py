"""peak memory of a run ten times as long"""
from bench.harness import Bench
from bench.programs import PYTHON, Command


def loop(passes: int) -> Command:
    """Natively its memory does not depend on the number of passes."""
    return [PYTHON, "-c", f"d = {{}}\nfor i in range({passes}): d[i & 4095] = str(i * i % 7)"]


def run(bench: Bench) -> None:
    commands = {"short": bench.counted(loop(2_000_000)), "long": bench.counted(loop(20_000_000))}
    results = bench.compare(commands, once=commands)
    bench.table(["run", "tare s", "tare MiB"],
                ([name, result.seconds, result.peak_mib] for name, result in results.items()))
    bench.target("peak memory of the long run over the short one's",
                 results["long"].peak_bytes / results["short"].peak_bytes, at_most=1.05)
