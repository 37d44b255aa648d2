"""The checks behind `./dev lint`: usage: lint.py BUILD_DIRECTORY, with file names on stdin.

Each C file is checked with the flags that the build gives it, read from compile_commands.json.
"""
import json
import os
import shlex
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

Command = list[str]

# For files that tests, benchmarks and the demo compile for themselves.
STANDALONE_FLAGS = "-O2 -D_GNU_SOURCE -Wall -Wextra -Wconversion -Werror -Iinclude -Isrc".split()
COMPILERS = {".c": ("gcc", "clang"), ".cpp": ("g++", "clang++")}


def build_flags(build: Path) -> dict[Path, Command]:
    flags = {}
    for entry in json.loads((build / "compile_commands.json").read_text()):
        words = shlex.split(entry["command"])
        flags[Path(entry["file"]).resolve()] = words[1 : words.index("-o")]
    return flags


def compiler_checks(path: Path, flags: Command) -> Iterator[Command]:
    gcc, clang = COMPILERS[path.suffix]
    target = []
    if path.parent.name == "aarch64":
        gcc, target = "aarch64-linux-gnu-gcc", ["--target=aarch64-linux-gnu"]
    # Some of gcc's warnings come from its optimiser, so it has to compile in earnest.
    yield [gcc, *flags, "-g0", "-S", "-o", os.devnull, str(path)]
    clang_flags = [*flags, "-Wno-unknown-warning-option", "-Wno-ignored-optimization-argument"]
    clang_flags += ["-Qunused-arguments", "-Wunreachable-code", *target]
    yield [clang, *clang_flags, "-fsyntax-only", str(path)]
    yield ["clang-tidy", "--quiet", str(path), "--", *clang_flags]


def language(path: Path) -> str:
    if path.suffix:
        return path.suffix
    with path.open("rb") as file:
        first_line = file.readline().strip()
    if first_line.startswith(b"#!"):
        return ".py" if b"python" in first_line else ".sh"
    return ""


def checks(build: Path, files: list[Path]) -> Iterator[Command]:
    def written_in(*suffixes: str) -> list[str]:
        return [str(path) for path in files if language(path) in suffixes]

    if typed := [name for name in written_in(".py") if not name.startswith("tests/")]:
        yield ["mypy", "--strict", "--scripts-are-modules", f"--cache-dir={build}/mypy", *typed]
    if scripts := written_in(".sh"):
        yield ["shellcheck", *scripts]
    if sources := written_in(".c", ".h", ".cpp", ".hpp"):
        yield ["clang-format", "--dry-run", "--Werror", *sources]
    flags = build_flags(build)
    for path in map(Path, written_in(*COMPILERS)):
        yield from compiler_checks(path, flags.get(path.resolve(), STANDALONE_FLAGS))


def passes(command: Command) -> bool:
    done = subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, errors="replace", check=False
    )
    if done.returncode != 0:
        print(f"--- {command[0]}\n{done.stdout}", flush=True)
    return done.returncode == 0


def main() -> int:
    files = [path for path in map(Path, sys.stdin.read().splitlines()) if path.is_file()]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        results = list(pool.map(passes, checks(Path(sys.argv[1]), files)))
    print(f"lint: {sum(results)} of {len(results)} checks passed on {len(files)} files")
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
