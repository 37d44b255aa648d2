"""Node.js and Java, with their compilers on"""
import subprocess

from bench.harness import Bench, slowdown
from bench.programs import WORKLOADS


def run(bench: Bench) -> None:
    commands = bench.chosen({"node": ["node", "work.js"], "java": ["java", "-cp", ".", "Work"]})
    if not commands:
        return
    if "java" in commands:
        subprocess.run(["javac", "-d", bench.directory, WORKLOADS / "Work.java"], check=True)
    results = {name: bench.against_peers(command, ["cachegrind"])
               for name, command in commands.items()}
    bench.peer_table(results)
    for name, row in results.items():
        bench.target(f"{name}, times faster than cachegrind",
                     slowdown(row, "cachegrind", over="tare"), at_least=4)
