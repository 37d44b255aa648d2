"""Kernels whose memory stall and traffic are known, and what tare memory says about them."""
import json
import re
import subprocess
from dataclasses import dataclass
from typing import Any

from bench import measure, programs
from bench.harness import Bench
from bench.programs import Command

MIB = 2**20
SOURCES = {
    "stall": ["chase", "sum", "gather", "matmul_naive", "compute", "mixed", "hidden"],
    "stall_more": ["fill", "copy", "triad", "update", "hash", "branchy", "chains", "stride",
                   "scatter", "divide", "stencil"],
}
SIMULATING_CACHEGRIND = ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=yes",
                         "--cachegrind-out-file=cachegrind.out"]


@dataclass
class Kernel:
    program: str
    name: str

    @property
    def function(self) -> str:
        return f"kernel_{self.name}"

    def command(self, size: int, ops: int) -> Command:
        return [self.program, self.name, str(size), str(ops)]

    def seconds(self, size: int, ops: int) -> float:
        """The CPU time of the kernel alone."""
        output = subprocess.check_output(self.command(size, ops), text=True)
        return float(re.findall(r"cpu=(\S+)", output)[0])

    def report(self, bench: Bench, size: int, ops: int) -> dict[str, Any]:
        """Its function in the JSON report of tare memory."""
        measure.run(modelled(bench, self.command(size, ops)), bench.directory)
        report = json.loads(subprocess.check_output(
            [bench.tare, "report", "--format", "json", bench.directory / "bench.tare"]))
        return next(row for row in report["functions"] if row["name"] == self.function)


def build(bench: Bench) -> dict[str, Kernel]:
    built = {source: programs.compile_c(source, bench.directory) for source in SOURCES}
    return {name: Kernel(built[source], name) for source, names in SOURCES.items()
            for name in names}


def modelled(bench: Bench, command: Command) -> Command:
    return [str(bench.tare), "memory", "--model", "-o", "bench.tare", "--", *command]
