"""the speed-up from sharing work between two busy threads"""
import math

from bench import programs
from bench.harness import Bench, slowdown


def run(bench: Bench) -> None:
    tasks = programs.compile_c("tasks", bench.directory)
    one, two = [tasks, "busy", "1"], [tasks, "busy", "2"]
    results = bench.compare({"native 1": one, "native 2": two,
                             "tare 1": bench.counted(one), "tare 2": bench.counted(two)})
    speed_up = {tool: slowdown(results, f"{tool} 1", f"{tool} 2") for tool in ("native", "tare")}
    bench.table(["", "one thread s", "two threads s", "speed-up"],
                ([tool, results[f"{tool} 1"].seconds, results[f"{tool} 2"].seconds, ratio]
                 for tool, ratio in speed_up.items()))
    share = speed_up["tare"] / speed_up["native"]
    if speed_up["native"] < 1.5:
        print("Two threads gain little even natively: this needs two idle cores.")
        share = math.nan
    bench.target("share of the native speed-up", share, at_least=0.9)
