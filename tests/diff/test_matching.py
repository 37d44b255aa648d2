"""Functions find their counterparts whatever the compiler, linker or user has renamed."""
import random
import re

import builds
from builds import line_of

WORKER = """
static APART void work(long n) __asm__(SYMBOL);
static APART void work(long n) { for (long i = 0; i < n; i++) sink++; }
int main(int argc, char **argv) { (void)argv; work(argc * N); return 0; }
"""
CLONED = """
struct pair { long used, unused; };
static __attribute__((noinline)) void scaled(const struct pair *pair, long factor)
{ for (long i = 0; i < pair->used; i++) sink += factor * i; }
long split(long n)
{
    if (n & 1) return 0;
    for (long i = 0; i < n; i++) { sink += i; sink ^= n; sink *= 3; sink -= i; sink |= 5; }
#define SAY __builtin_printf("%ld %ld", n, sink); __builtin_printf("%ld %ld", sink, n);
    SAY SAY SAY SAY SAY SAY
    return sink;
}
APART void caller(long n) { sink = split(n); sink = split(n + 1); sink = split(n + 2); }
int main(int argc, char **argv)
{ (void)argv; struct pair pair = {argc * 100, 0}; scaled(&pair, 7); caller(argc + 9); return 0; }
"""
TWIN = """
static __attribute__((noinline)) void twin(long n) { for (long i = 0; i < n; i++) sink %s i; }
APART void %s(long n) { twin(n); sink++; }
"""
TWINS = {"a.c": TWIN % ("+=", "left"), "b.c": TWIN % ("^=", "right"),
         "main.c": "void left(long), right(long);\n"
                   "int main(int n, char **v) { (void)v; left(100 * n); right(N * n); return 0; }"}
OVERLOADS = """
namespace shapes {
APART void area(int n) { for (int i = 0; i < n; i++) sink++; }
APART void area(double n) { for (int i = 0; i < n; i++) sink++; }
}
int main() { shapes::area(100); shapes::area(N + 0.0); }
"""
RUST = """
#[inline(never)]
fn spin<T: Into<u64>>(n: T) -> u64 {
    let mut sum = 0u64;
    for i in 0..n.into() {
        unsafe { std::ptr::write_volatile(&mut sum, sum ^ i) };
    }
    sum
}
fn main() {
    let one = std::env::args().count();
    println!("{}", spin((one * 800) as u16) + spin((one * %d) as u32));
}
"""


def many_functions(seed, changed=()):
    """A program of 60 functions that call each other, in an order that the seed shuffles."""
    shapes = random.Random(1)
    functions = []
    for i in range(60):
        steps = [f"sink {shapes.choice('+^|*-')}= i + {shapes.randrange(1000)};"
                 for _ in range(shapes.randrange(2, 7))]
        steps += ["sink += n * i;"] * (i in changed)
        call = f"f{shapes.randrange(i)}(n);" if i else ""
        functions.append(f"APART void f{i}(long n) {{ for (long i = 0; i < n; i++) "
                         f"{{ {' '.join(steps)} }} {call} sink++; }}")
    random.Random(seed).shuffle(functions)
    return "\n".join([*(f"void f{i}(long);" for i in range(60)), *functions, "int main(void) {",
                      *(f"f{i}({i + 5});" for i in range(60)), "return 0; }"])


def ids(counted, word):
    return sorted(f["id"] for f in counted.report["functions"] if word in f["name"])


class Matching(builds.TestCase):
    def test_every_ending_in_a_file_of_another_name(self):
        self.build("old", {"before.c": WORKER}, '-DSYMBOL="work"', "-DN=100")
        for ending in (".isra.0", ".constprop.3", ".part.1", ".cold", ".llvm.1234567890123",
                       ".lto_priv.0", ".lto_priv.2.constprop.0.isra.0", ".__uniq.1234"):
            with self.subTest(ending):
                new = self.build("new", {"after.c": WORKER}, f'-DSYMBOL="work{ending}"', "-DN=200")
                self.assertEqual(ids(new, "work"), ["program:work"])
                self.assertEqual(self.diff().causes(), {"work": "path"})

    def test_clones_that_gcc_makes_share_a_row(self):
        self.build("old", CLONED, "-fno-ipa-sra", "-fno-ipa-cp", "-fno-partial-inlining")
        self.build("new", CLONED)
        symbols = self.tool("nm", "new")
        self.assertRegex(symbols, r"scaled\.(constprop|isra)")
        self.assertIn("split.part.0", symbols)
        diff = self.diff()
        self.assertEqual(diff.row("scaled")["new"]["calls"], 1)
        self.assertEqual(diff.row("split")["old"]["calls"], 3)
        self.assertFalse({"added", "removed"} & set(diff.causes().values()), diff.causes())

    def test_statics_of_one_name_stay_apart(self):
        backwards = dict(reversed(TWINS.items()))
        for compiler, flags in (("gcc", []), ("clang", []), ("gcc", ["-g0"]), ("gcc", ["-flto"]),
                                ("gcc", ["-flto", "-g0"])):
            with self.subTest(compiler=compiler, flags=flags):
                self.build("old", TWINS, "-DN=300", *flags, compiler=compiler)
                self.build("new", backwards, "-DN=600", *flags, compiler=compiler)
                changed, same = self.diff().rows("twin")
                self.assertEqual((changed["cause"], same["cause"]), ("path", None))
                self.assertGreater(changed["old"]["instructions"], same["old"]["instructions"])

    def test_statics_that_each_ran_on_one_side_are_not_confused(self):
        for side, call in (("old", "left"), ("new", "right")):
            main = f"void {call}(long); int main(void) {{ {call}(100); return 0; }}"
            self.build(side, {**TWINS, "main.c": main})
        self.assertEqual(sorted(row["cause"] for row in self.diff().rows("twin")),
                         ["added", "removed"])
        self.assertIn("twin (b.c)", self.text())

    def test_overloads_stay_apart(self):
        diff = self.compare({"a.cpp": OVERLOADS}, "-DN=100", "-DN=200", compiler="g++")
        self.assertEqual(diff.causes(), {"shapes::area(double)": "path"})
        self.assertIsNone(diff.row("shapes::area(int)")["cause"])

    def test_rust_hashes(self):
        for flags in ([], ["-Csymbol-mangling-version=v0"]):
            with self.subTest(flags):
                old = self.build("old", {"app.rs": RUST % 4000}, "-Cmetadata=a", *flags, compiler="rustc")
                new = self.build("new", {"app.rs": RUST % 8000}, "-Cmetadata=b", *flags, compiler="rustc")
                symbols = [set(re.findall(r"\S*spin\S*", self.tool("nm", side))) for side in ("old", "new")]
                self.assertFalse(symbols[0] & symbols[1])
                self.assertEqual(ids(old, "app::spin"), ids(new, "app::spin"))
                rows = [row for row in self.diff().data["functions"] if "app::spin" in row["name"]]
                self.assertEqual([row["cause"] for row in rows], ["path", None])
                self.assertRegex(rows[0]["explanation"], r"the loop at .*app\.rs:\d")

    def test_library_versions(self):
        self.write("library.c", "void work(long n) { for (long i = 0; i < n; i++) sink++; }")
        main = "void work(long); int main(void) { work(N); return 0; }"
        for names in (("libwork.so.1.0", "libwork.so.2"), ("libwork-1.9.so", "libwork-1.10.so")):
            with self.subTest(names):
                for side, name, size in zip(("old", "new"), names, (100, 200)):
                    self.tool("gcc", "-O2", "-shared", "-fPIC", "library.c", "-o", name)
                    self.build(side, main, f"-DN={size}", f"./{name}")
                row = self.diff().row("work")
                self.assertEqual((row["cause"], row["old"]["id"], row["new"]["id"]),
                                 ("path", "libwork:work", "libwork:work"))

    def test_a_program_behind_a_wrapper_under_another_name(self):
        for side, size in (("old", 100), ("new", 200)):
            self.build(side, WORKER, '-DSYMBOL="work"', f"-DN={size}")
            self.count(["env", f"./{side}"], output=f"{side}.tare")
        self.assertEqual(self.diff().causes(), {"work": "path"})

    def test_stripped_functions_pair_as_their_names_would(self):
        for flags in ([], ["-fno-pie", "-no-pie"]):
            with self.subTest(flags):
                names = {}
                for side, source in (("old", many_functions(1)), ("new", many_functions(2, (7, 20, 41)))):
                    self.build(side, source, *flags)
                    for line in self.tool("nm", "--defined-only", side).splitlines():
                        address, _, name = line.split()
                        if re.fullmatch(r"f\d+", name):
                            names[side, f"program:{int(address, 16):#x}"] = name
                    self.tool("strip", side)
                    self.measure(side)
                pairs = {names["old", row["old"]["id"]]: (names.get(("new", row["new"].get("id"))), row["cause"])
                         for row in self.diff().data["functions"] if ("old", row["old"].get("id")) in names}
                self.assertEqual(pairs, {f"f{i}": (f"f{i}", "code" if i in (7, 20, 41) else None)
                                         for i in range(60)})

    def test_a_stripped_build_borrows_the_other_builds_names(self):
        self.build("old", WORKER, '-DSYMBOL="work"', "-DN=100")
        self.build("new", WORKER, '-DSYMBOL="work"', "-DN=200", "-s")
        self.assertEqual(self.diff().row("work")["cause"], "path")

    def test_the_answer_outlives_the_programs_and_their_sources(self):
        self.build("old", WORKER, '-DSYMBOL="work"', "-DN=100")
        self.build("new", WORKER, '-DSYMBOL="work"', "-DN=200")
        before = self.text(), self.tare("report", "new.tare", "--annotate", "work").stdout
        self.assertIn(f"{line_of(WORKER, 'i < n')} | static APART void work", before[0])
        self.tool("cp", "/bin/ls", "old")
        (self.dir / "new").unlink()
        self.write("new-source/a.c", "stale\n" * 20)
        self.assertEqual((self.text(), self.tare("report", "new.tare", "--annotate", "work").stdout),
                         before)
