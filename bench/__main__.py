"""Measures tare's speed and memory beside its peers. Run it while the machine is otherwise idle.

Times are whole-command wall time, the fastest of several interleaved runs. The exit status is 1 if
a target is missed, and 2 if a command fails.
"""
import argparse
import importlib
import pkgutil
import sys
from pathlib import Path

from bench import programs, suites
from bench.harness import PEERS, Bench
from bench.measure import CommandFailed

SUITES = {module.name: importlib.import_module(f"bench.suites.{module.name}")
          for module in pkgutil.iter_modules(suites.__path__)}


def names(text: str) -> list[str]:
    return [] if text == "none" else text.split(",")


def parse_arguments() -> argparse.Namespace:
    listing = "".join(f"  {name:<10} {suite.__doc__}\n" for name, suite in SUITES.items())
    parser = argparse.ArgumentParser(
        prog="./dev bench", description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        epilog=f"suites:\n{listing}\nexample: ./dev bench speed --programs lua,cc1 --peers none")
    parser.add_argument("suites", nargs="*", metavar="SUITE", help="default: all")
    parser.add_argument("--programs", type=names, default=[], metavar="A,B",
                        help="only these, in the suites that have several")
    parser.add_argument("--peers", type=names, default=list(PEERS), metavar="A,B",
                        help=f"from {', '.join(PEERS)}, or none; on long programs they run once")
    parser.add_argument("--runs", type=int, default=3, metavar="N", help="timed runs (default: 3)")
    parser.add_argument("--build", type=Path, required=True, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    for kind, asked, known in (("suite", arguments.suites, list(SUITES)),
                               ("peer", arguments.peers, list(PEERS))):
        for name in set(asked) - set(known):
            parser.error(f"no {kind} named {name}; choose from {', '.join(known)}")
    if arguments.runs < 1:
        parser.error("--runs must be at least 1")
    return arguments


def main() -> int:
    arguments = parse_arguments()
    build = arguments.build.resolve()
    bench = Bench(build / "bin" / "tare", build / "bench", arguments.runs, arguments.peers,
                  arguments.programs)
    programs.prepare(bench.directory)
    for name in arguments.suites or SUITES:
        print(f"== {name}: {SUITES[name].__doc__}\n", flush=True)
        try:
            SUITES[name].run(bench)
        except CommandFailed as failure:
            print(f"bench: {failure}", file=sys.stderr)
            return 2
        print(flush=True)
    return 1 if bench.missed else 0


sys.exit(main())
