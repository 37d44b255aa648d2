"""Runs one command, for its wall time or its peak memory."""
import os
import shlex
import subprocess
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from bench.programs import Command

SAMPLE_SECONDS = 0.02


class CommandFailed(Exception):
    pass


def run(command: Command, directory: Path, watch: Callable[[int], None] | None = None) -> float:
    """Returns the wall time. While the command runs, `watch` is called with its pid."""
    with tempfile.TemporaryFile() as errors:
        start = time.perf_counter()
        with subprocess.Popen(command, cwd=directory, stdin=subprocess.DEVNULL,
                              stdout=subprocess.DEVNULL, stderr=errors) as process:
            while watch and process.poll() is None:
                watch(process.pid)
                time.sleep(SAMPLE_SECONDS)
        seconds = time.perf_counter() - start
        if process.returncode != 0:
            errors.seek(0)
            raise CommandFailed(f"{shlex.join(command)} ended with status {process.returncode}:\n"
                                + errors.read()[-2000:].decode(errors="replace"))
    return seconds


def descendants_bytes(root: int) -> int:
    """The resident memory of all processes below this one. Shared pages count in each."""
    children: dict[int, list[tuple[int, int]]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        try:
            fields = Path("/proc", name, "stat").read_bytes().rpartition(b")")[2].split()
            children.setdefault(int(fields[1]), []).append((int(name), int(fields[21])))
        except (OSError, IndexError):
            continue  # it has just ended

    def pages_below(parent: int) -> int:
        return sum(pages + pages_below(pid) for pid, pages in children.get(parent, []))

    return pages_below(root) * os.sysconf("SC_PAGE_SIZE")


def run_for_memory(command: Command, directory: Path) -> tuple[float, int]:
    """Returns the wall time, to within a sample, and the peak memory in bytes.

    The kernel keeps only the peak of the largest process, and tare is two: itself and the program.
    So their sum is sampled too, and the greater figure is the peak.
    """
    samples = []
    with tempfile.NamedTemporaryFile("r") as largest_kib:
        seconds = run(["time", "-f", "%M", "-o", largest_kib.name, *command], directory,
                      lambda pid: samples.append(descendants_bytes(pid)))
        return seconds, max([int(largest_kib.read()) * 1024, *samples])
