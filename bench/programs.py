"""The programs that are measured. Their commands run in a directory that `prepare` has filled."""
import shutil
import subprocess
import sys
from pathlib import Path

Command = list[str]

WORKLOADS = Path(__file__).resolve().parent / "workloads"
PYTHON = "/usr/bin/python3"


def prepare(directory: Path) -> None:
    directory.mkdir(parents=True, exist_ok=True)
    for script in WORKLOADS.glob("work.*"):
        shutil.copy(script, directory)
    generator, last_input = WORKLOADS / "make-inputs", directory / "unit.c"
    if not last_input.exists() or last_input.stat().st_mtime < generator.stat().st_mtime:
        subprocess.run([sys.executable, generator, directory], check=True)


def speed_suite() -> dict[str, Command]:
    """Single-threaded programs that each take 0.4 to 2 seconds natively."""
    cc1 = subprocess.check_output(["gcc", "-print-prog-name=cc1"], text=True).strip()
    return {
        "xz": ["xz", "-6", "-T1", "-c", "small.txt"],
        "zstd": ["zstd", "-12", "--single-thread", "--no-asyncio", "-q", "-c", "large.txt"],
        "sqlite": ["sqlite3", ":memory:", ".read work.sql"],
        "lua": ["lua5.4", "work.lua"],
        "python": [PYTHON, "work.py"],
        "perl": ["perl", "work.pl"],
        "cc1": [cc1, "-quiet", "-w", "-O2", "unit.c", "-o", "-"],
    }


def other_kinds() -> dict[str, Command]:
    """Programs unlike those of the speed suite, and as long."""
    return {
        "sort": ["sort", "--parallel=1", "-k2", "large.txt", "large.txt", "large.txt"],
        "sed": ["sed", "-E", r"s/([a-e]+) (t[a-z]*|o.)/\2 \1/g", "large.txt"],
        "jq": ["jq", "-R", "-c", 'split(" ") | group_by(length) | map(unique)', "small.txt"],
        "bc": ["bc", "-l", "work.bc"],
        "gnugo": ["/usr/games/gnugo", "--benchmark", "4", "--seed", "1", "--quiet"],
        "oggenc": ["oggenc", "--quiet", "--raw", "-o", "-", "large.txt"],
    }


def small_project(directory: Path, files: int) -> Command:
    """Writes that many small C files and a Makefile, and returns the command that builds them."""
    project = directory / "project"
    project.mkdir(exist_ok=True)
    for n in range(files):
        (project / f"part{n}.c").write_text(
            f'#include <stdio.h>\nvoid part{n}(int x) {{ while (x--) printf("%d\\n", x * {n}); }}\n')
    objects = " ".join(f"part{n}.o" for n in range(files))
    (project / "Makefile").write_text(f"CC = gcc\nCFLAGS = -O2\nall: {objects}\n")
    return ["make", "-s", "-B", "-C", project.name]


def compile_c(name: str, directory: Path) -> str:
    """Builds workloads/NAME.c, and returns the program's path."""
    program = directory / name
    subprocess.run(["gcc", "-O2", "-pthread", WORKLOADS / f"{name}.c", "-o", program], check=True)
    return str(program)
