"""a libtare begin and end pair with no PMU, against rdtsc and PAPI's high-level pair"""
import math
import os
import re
import subprocess

from bench import programs
from bench.harness import Bench

# PAPI measures nothing unless it has an event, so it gets one that needs no PMU.
ENVIRONMENT = {"TARE_EVENTS": "none", "PAPI_EVENTS": "perf::TASK-CLOCK"}
CASES = {"rdtsc": ("rdtsc", "1"), "libtare": ("tare", "1"), "libtare, two threads": ("tare", "2"),
         "libtare, nested": ("nested", "1"), "PAPI": ("papi", "1")}


def nanoseconds(bench: Bench, command: programs.Command) -> float:
    done = subprocess.run(command, cwd=bench.directory, env=os.environ | ENVIRONMENT,
                          capture_output=True, text=True, check=False)
    pairs = re.findall(r"^pair (\S+)", done.stdout, re.MULTILINE)
    return max(map(float, pairs)) if pairs and done.returncode == 0 else math.nan


def run(bench: Bench) -> None:
    program, library = str(bench.directory / "markers"), bench.tare.parents[1] / "lib"
    subprocess.run(["gcc", "-O2", "-pthread", f"-I{programs.WORKLOADS.parents[1]}/include",
                    programs.WORKLOADS / "markers.c", f"-L{library}", f"-Wl,-rpath,{library}",
                    "-ltare", "-lpapi", "-o", program], check=True)
    rounds = [{name: nanoseconds(bench, [program, *case]) for name, case in CASES.items()}
              for _ in range(bench.runs)]
    cost = {name: min(results[name] for results in rounds) for name in CASES}
    bench.table(["pair", "ns", "x rdtsc"],
                ([name, value, value / cost["rdtsc"]] for name, value in cost.items()))
    for name in ("libtare", "libtare, two threads"):
        bench.target(f"{name} over rdtsc", cost[name] / cost["rdtsc"], at_most=4)
        bench.target(f"PAPI over {name}", cost["PAPI"] / cost[name], at_least=30)
