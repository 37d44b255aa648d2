"""Builds two versions of a program, counts both, and checks what holds for every diff."""
import os
import time

import support

C_COMPILERS = ("gcc", "clang")
# Keeps a function out of line and its loop as written, with gcc and clang alike.
PRELUDE = """#ifdef __clang__
#define APART __attribute__((noinline))
#else
#define APART __attribute__((noipa))
#endif
static volatile long sink;
"""


def line_of(source, words):
    return next(n for n, line in enumerate((PRELUDE + source).splitlines(), 1) if words in line)


class Diff:
    def __init__(self, data):
        self.data = data

    def rows(self, name):
        return [row for row in self.data["functions"] if row["name"] == name]

    def row(self, name):
        found = self.rows(name)
        assert len(found) == 1, f"{len(found)} rows are named {name}: {self.causes()}"
        return found[0]

    def causes(self, module="new"):
        """Of the program's own functions that changed."""
        return {row["name"]: row["cause"] for row in self.data["functions"]
                if row["cause"] and row["module"] in ("old", module)}


class TestCase(support.TestCase):
    def tool(self, *command):
        support.need(command[0])
        done = self.run_command(command)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def write(self, path, text):
        path = self.dir / path
        path.parent.mkdir(exist_ok=True)
        path.write_text(text if path.suffix == ".rs" else PRELUDE + text)
        os.utime(path, (time.time() - 10,) * 2)

    def build(self, side, sources, *flags, compiler="gcc"):
        """Builds the program `side` from a directory of its own, and counts it into SIDE.tare."""
        sources = {"a.c": sources} if isinstance(sources, str) else sources
        for name, text in sources.items():
            self.write(f"{side}-source/{name}", text)
        optimise = ["-O"] if compiler == "rustc" else ["-O2"]
        self.tool(compiler, *optimise, "-g", *(f"{side}-source/{name}" for name in sources), *flags,
                  "-o", side)
        return self.measure(side)

    def measure(self, side, *arguments, **options):
        return self.count([f"./{side}", *arguments], output=f"{side}.tare", **options)

    def diff(self, old="old.tare", new="new.tare"):
        data = self.tare_json("diff", old, new)
        total = data["totals"]["instructions"]
        changes = [row["new"]["instructions"] - row["old"]["instructions"]
                   for row in data["functions"]]
        self.assertEqual(sum(changes), total["new"]["value"] - total["old"]["value"])
        self.assertEqual(changes, [row["from_calls"] + row["from_work"] for row in data["functions"]])
        sizes = [abs(change) for change in changes]
        self.assertEqual(sizes, sorted(sizes, reverse=True))
        return Diff(data)

    def compare(self, source, old, new, *flags, compiler="gcc"):
        """Diffs one source, built with two strings of flags."""
        self.build("old", source, *old.split(), *flags, compiler=compiler)
        self.build("new", source, *new.split(), *flags, compiler=compiler)
        return self.diff()

    def text(self, *flags):
        done = self.tare("diff", "old.tare", "new.tare", *flags, env={"COLUMNS": None})
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout
