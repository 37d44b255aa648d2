"""What a suite works with: interleaved runs, tables and targets."""
import math
import statistics
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench import measure
from bench.programs import Command

PEERS = {
    "cachegrind": ["valgrind", "-q", "--tool=cachegrind", "--cache-sim=no", "--trace-children=yes",
                   "--cachegrind-out-file=cachegrind.out"],
    "callgrind": ["valgrind", "-q", "--tool=callgrind", "--callgrind-out-file=callgrind.out"],
}


@dataclass
class Result:
    """A figure that was not measured is NaN, and so is every ratio made from it."""

    seconds: float = math.nan
    peak_bytes: float = math.nan

    @property
    def peak_mib(self) -> float:
        return self.peak_bytes / 2**20


def slowdown(results: Mapping[str, Result], tool: str, over: str = "native") -> float:
    return results[tool].seconds / results[over].seconds


def geometric_mean(values: Iterable[float]) -> float:
    return math.exp(statistics.fmean(map(math.log, values)))


def worst(values: Iterable[float]) -> float:
    listed = list(values)
    return math.nan if any(map(math.isnan, listed)) else max(listed)


def show(value: str | float) -> str:
    if isinstance(value, str):
        return value
    if math.isnan(value):
        return "-"
    return f"{value:.3f}" if value < 1 else f"{value:.2f}" if value < 10 else f"{value:.1f}"


@dataclass
class Bench:
    tare: Path
    directory: Path
    runs: int
    peers: list[str]
    programs: list[str]  # empty for all
    missed: int = 0

    def chosen(self, programs: Mapping[str, Command]) -> dict[str, Command]:
        chosen = {name: command for name, command in programs.items()
                  if not self.programs or name in self.programs}
        if not chosen:
            print(f"Nothing to run: --programs names none of {', '.join(programs)}.")
        return chosen

    def counted(self, command: Command) -> Command:
        return [str(self.tare), "count", "-o", "bench.tare", "--", *command]

    def compare(self, commands: Mapping[str, Command], once: Iterable[str] = (),
                runs: int | None = None) -> dict[str, Result]:
        """Runs the commands in turn: once for memory, then several times for the fastest.

        Those named in `once` take so long that the first run gives their time too.
        """
        results = {name: Result(*measure.run_for_memory(command, self.directory))
                   for name, command in commands.items()}
        times: dict[str, list[float]] = {name: [] for name in commands if name not in set(once)}
        for _ in range(runs or self.runs):
            for name, seconds in times.items():
                seconds.append(measure.run(commands[name], self.directory))
        for name, seconds in times.items():
            results[name].seconds = min(seconds)
        return results

    def against_peers(self, command: Command, peers: Sequence[str] = tuple(PEERS),
                      short: bool = False) -> dict[str, Result]:
        """Results for "native", "tare" and each peer. A short command is run more often."""
        commands = {"native": command, "tare": self.counted(command)}
        commands |= {peer: PEERS[peer] + command for peer in peers if peer in self.peers}
        if short:
            results = self.compare(commands, runs=3 * self.runs)
        else:
            results = self.compare(commands, once=peers)
        return {peer: Result() for peer in peers} | results

    def table(self, header: Sequence[str], rows: Iterable[Sequence[str | float]]) -> None:
        lines = [list(header), *([show(cell) for cell in row] for row in rows)]
        widths = [max(map(len, column)) for column in zip(*lines)]
        for name, *cells in lines:
            print(name.ljust(widths[0]), *map(str.rjust, cells, widths[1:]), sep="  ")
        print()

    def peer_table(self, results: Mapping[str, Mapping[str, Result]]) -> None:
        """A row for each program's results from `against_peers`."""
        tools = ["tare", *(peer for peer in PEERS if all(peer in row for row in results.values()))]
        self.table(
            ["program", "native s", *(f"{tool} x" for tool in tools),
             *(f"{tool} MiB" for tool in ["native", *tools])],
            ([name, row["native"].seconds, *(slowdown(row, tool) for tool in tools),
              *(row[tool].peak_mib for tool in ["native", *tools])]
             for name, row in results.items()))

    def target(self, what: str, value: float, *, at_most: float | None = None,
               at_least: float | None = None) -> None:
        met = (at_most is None or value <= at_most) and (at_least is None or value >= at_least)
        verdict = "not measured" if math.isnan(value) else "met" if met else "MISSED"
        self.missed += verdict == "MISSED"
        bound = f"at most {at_most}" if at_least is None else f"at least {at_least}"
        print(f"{verdict:<12}  {what}: {show(value)} ({bound})")
