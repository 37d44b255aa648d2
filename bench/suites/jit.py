"""Node.js and Java, with their compilers on"""
import subprocess

from bench.harness import PEERS, Bench, Result, slowdown
from bench.programs import WORKLOADS, Command

PEER_SECONDS = 45


def compare(bench: Bench, command: Command) -> dict[str, Result]:
    """Java takes minutes under cachegrind and may crash there, so that time is a lower bound."""
    commands = {"native": command, "tare": bench.counted(command)}
    if "cachegrind" in bench.peers:
        commands["cachegrind"] = ["sh", "-c", f'timeout -s KILL {PEER_SECONDS} "$@" || true', "sh",
                                  *PEERS["cachegrind"], *command]
    return {"cachegrind": Result()} | bench.compare(commands, once=["cachegrind"])


def run(bench: Bench) -> None:
    commands = bench.chosen({"node": ["node", "work.js"], "java": ["java", "-cp", ".", "Work"]})
    if not commands:
        return
    if "java" in commands:
        subprocess.run(["javac", "-d", bench.directory, WORKLOADS / "Work.java"], check=True)
    results = {name: compare(bench, command) for name, command in commands.items()}
    print(f"cachegrind is stopped after {PEER_SECONDS} s, so its figures are lower bounds.\n")
    bench.peer_table(results)
    for name, row in results.items():
        bench.target(f"{name}, times faster than cachegrind",
                     slowdown(row, "cachegrind", over="tare"), at_least=4)
