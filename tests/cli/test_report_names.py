"""Names, callers and lines, on programs that are small enough to single-step."""
import support

MAIN = """
int library(int), other(int);
static __attribute__((noipa)) int twin(int x) { return x + 1; }
__attribute__((noipa)) int tail(int x) { return library(x); }
__attribute__((noipa)) int work(void)
{
    int sum = other(1);
    for (int i = 0; i < 3; i++)
        sum += library(i) + twin(i);
    return sum + tail(1) + tail(2);
}
void _start(void) { work(); __asm__ volatile("syscall" : : "a"(60), "D"(0)); }
"""
OTHER = """
static __attribute__((noipa)) int twin(int x) { return x + 2; }
int other(int x) { return twin(x) + 1; }
"""
LIBRARY = "int library(int x) { return x * 3; }\n"
CHOSEN = """
static int chosen(int x) { return x * 3; }
static void *choose(void) { return chosen; }
int library(int) __attribute__((ifunc("choose")));
"""


def callers(function):
    return {caller["name"]: caller["calls"] for caller in function["callers"]}


class Names(support.TestCase):
    def tool(self, *command):
        done = self.run_command(command)
        self.assertEqual(done.returncode, 0, done.stderr)

    def compile(self, *flags, library=LIBRARY):
        for name, text in {"main.c": MAIN, "other.c": OTHER, "library.c": library}.items():
            (self.dir / name).write_text(text)
        common = ["gcc", "-O2", "-nostdlib", "-Wl,--build-id"]
        self.tool(*common, "-shared", "-fPIC", "library.c", "-o", "libmine.so.1")
        self.tool(*common, "main.c", "other.c", *flags, "-o", "app")

    def step(self):
        counted = self.count(["./app"], "--step", env={"PATH": None})
        self.assertEqual(sum(f["instructions"] for f in counted.report["functions"]),
                         counted.total())
        return counted

    def test_statics_stay_apart_with_their_files_and_lines(self):
        self.compile("-g", "-static", "library.c")
        counted = self.step()
        twins = {f["id"]: (f["calls"], f["file"], f["line"]) for f in counted.functions("twin")}
        self.assertEqual(twins, {"program:main.c:twin": (3, f"{self.dir}/main.c", 3),
                                 "program:other.c:twin": (1, f"{self.dir}/other.c", 2)})
        self.assertIn("twin (other.c)", counted.stderr)
        self.assertEqual(callers(counted.function("library")), {"work": 3, "tail": 2})
        (self.dir / "app").unlink()
        self.assertEqual(self.tare_json("report", counted.profile), counted.report)

    def test_callers_through_every_kind_of_stub(self):
        for flags in ([], ["-fcf-protection", "-Wl,-z,ibtplt"], ["-fno-plt"]):
            with self.subTest(flags):
                self.compile("./libmine.so.1", *flags)
                counted = self.step()
                library = counted.function("library")
                self.assertEqual((library["id"], library["calls"]), ("libmine:library", 5))
                self.assertEqual(callers(library), {"work": 3, "tail": 2})
                stubs = [stub["calls"] for stub in counted.functions("library@plt")]
                self.assertEqual(stubs, [] if "-fno-plt" in flags else [5])

    def test_static_program_names_stubs_after_their_resolvers(self):
        (self.dir / "app.c").write_text(CHOSEN + "int main(void) { return library(0) + library(0); }")
        self.tool("gcc", "-static", "app.c", "-o", "app")
        counted = self.step()
        self.assertEqual(counted.calls("library@plt"), 2)
        self.assertEqual(callers(counted.function("chosen")), {"main": 2})
        self.assertTrue(counted.functions("malloc"))

    def test_stripped_program_splits_alike_and_a_debug_file_names_it(self):
        def counts(counted):
            return sorted((f["calls"], f["instructions"]) for f in counted.report["functions"])

        for flags in ([], ["-Wl,--eh-frame-hdr", "-Wl,--build-id=none"]):
            with self.subTest(flags):
                self.compile("-g", "-static", "library.c", *flags)
                named = self.step()
                self.tool("objcopy", "--only-keep-debug", "app", "app.debug")
                self.tool("strip", "app")
                stripped = self.step()
                self.assertEqual(counts(stripped), counts(named))
                self.assertRegex(stripped.report["functions"][0]["name"], r"^app\+0x[0-9a-f]+$")
                self.tool("objcopy", "--add-gnu-debuglink=app.debug", "app")
                self.assertEqual(self.step().calls("library"), 5)
                self.tool("cp", "libmine.so.1", "app.debug")
                self.assertEqual(self.step().functions("library"), [])

    def test_code_with_no_symbols_or_unwind_table_splits_at_calls(self):
        self.tool("strip", support.build("loop.S", "-DN=10"), "-o", "app")
        functions = self.step().report["functions"]
        self.assertEqual([(f["calls"], f["instructions"]) for f in functions], [(1, 21), (1, 5)])

    def test_bare_labels_are_functions(self):
        (self.dir / "app.s").write_text(
            ".globl _start\n_start: call first\nmov $60, %eax\nsyscall\n"
            "first: nop\nnop\nsecond: nop\nret\n")
        self.tool("gcc", "-nostdlib", "-static", "app.s", "-o", "app")
        counted = self.step()
        self.assertEqual([counted.instructions(n) for n in ("_start", "first", "second")], [3, 2, 2])
