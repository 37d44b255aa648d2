"""Each cause of a change, and the sentence that explains it."""
import builds
from builds import C_COMPILERS, line_of

LOOP = """
APART void A(long n)
{
#pragma GCC unroll 1
    for (long i = 0; i < n; i++)
        sink += i;
}
APART void steady(void) { for (int i = 0; i < 100; i++) { A(WORK); sink++; } }
APART void driver(void) { for (int i = 0; i < CALLS - 100; i++) { A(WORK); sink++; } }
int main(void) { steady(); driver(); return 0; }
"""
NESTED = """
APART void grid(long rows, long columns)
{
#pragma GCC unroll 1
    for (long row = 0; row < rows; row++) {
#pragma GCC unroll 1
        for (long column = 0; column < columns; column++)
            sink += column;
        sink++;
    }
}
int main(void) { for (int i = 0; i < 10; i++) grid(ROWS, COLUMNS); return 0; }
"""
BRANCH = """
APART void pick(long x, long limit)
{
    if (x < limit) {
        sink += 1; sink *= 3; sink ^= x; sink += 7;
    }
}
int main(void) { for (long i = 0; i < 1000; i++) pick(i, LIMIT); return 0; }
"""
INLINE = """
static HOW void inner(long n)
{
    for (long i = 0; i < n; i++)
        sink += i * 3;
}
static HOW void middle(long n) { inner(n); sink ^= n; sink += 5; }
APART void first(long n) { for (int i = 0; i < 300; i++) middle(n); }
APART void second(long n) { for (int i = 0; i < 100; i++) inner(n); }
int main(int argc, char **argv) { (void)argv; first(argc + 30); second(argc + 30); return 0; }
"""


class Causes(builds.TestCase):
    def test_path_names_the_loop(self):
        for compiler, flags in (("gcc", []), ("gcc", ["-O0"]), ("clang", []), ("gcc", ["-no-pie"])):
            with self.subTest(compiler=compiler, flags=flags):
                diff = self.compare(LOOP, "-DWORK=500", "-DWORK=1000", "-DCALLS=1000", *flags,
                                    compiler=compiler)
                row = diff.data["functions"][0]
                self.assertEqual((row["name"], row["cause"], row["same_code"], row["from_calls"]),
                                 ("A", "path", True, 0))
                self.assertIn(f"Same code, same 1,000 calls; the loop at a.c:{line_of(LOOP, 'i < n')}"
                              " runs 1,000 times a call, up from 500.", self.text())
                self.assertEqual(row["place"]["source"], "    for (long i = 0; i < n; i++)")

    def test_path_tells_an_outer_loop_from_an_inner(self):
        self.build("old", NESTED, "-DROWS=20", "-DCOLUMNS=20")
        for flags, words in (("-DROWS=40 -DCOLUMNS=20", "row < rows"),
                             ("-DROWS=20 -DCOLUMNS=10", "column < columns")):
            self.build("new", NESTED, *flags.split())
            place = self.diff().row("grid")["place"]
            self.assertEqual((place["kind"], place["line"]), ("loop", line_of(NESTED, words)))

    def test_path_names_the_branch(self):
        for compiler in C_COMPILERS:
            with self.subTest(compiler):
                row = self.compare(BRANCH, "-DLIMIT=100", "-DLIMIT=900", compiler=compiler).row("pick")
                place = row["place"]
                self.assertEqual((row["cause"], place["kind"], place["line"]),
                                 ("path", "branch", line_of(BRANCH, "x < limit")))
                self.assertEqual(abs(place["new_taken"] - place["old_taken"]), 800)

    def test_calls_names_only_the_caller_responsible(self):
        for compiler in C_COMPILERS:
            with self.subTest(compiler):
                row = self.compare(LOOP, "-DCALLS=1000", "-DCALLS=3000", "-DWORK=50",
                                   compiler=compiler).row("A")
                self.assertEqual((row["cause"], row["from_work"], row["same_code"]),
                                 ("calls", 0, True))
                self.assertEqual(row["callers"],
                                 [{"name": "driver", "old_calls": 900, "new_calls": 2900}])
                self.assertIn("3,000 calls, up from 1,000: +2,000 from driver.", self.text())

    def test_half_the_calls_and_twice_the_work_is_pointed_out(self):
        row = self.compare(LOOP, "-DCALLS=1000 -DWORK=500", "-DCALLS=500 -DWORK=1000").row("A")
        self.assertEqual(row["cause"], "path")
        self.assertGreater(row["from_work"], 100 * abs(row["change"]))
        self.assertRegex(self.text("--top", "1"), r"\nA: .* 500 calls, down from 1,000 .* up from 500")

    def test_code(self):
        for compiler in C_COMPILERS:
            with self.subTest(compiler):
                self.build("old", LOOP, "-DCALLS=200", "-DWORK=50", compiler=compiler)
                self.build("new", LOOP.replace("sink += i", "sink += i, sink ^= n"), "-DCALLS=200",
                           "-DWORK=50", compiler=compiler)
                diff = self.diff()
                self.assertEqual((diff.row("A")["cause"], diff.row("A")["same_code"]), ("code", False))
                self.assertTrue(diff.row("driver")["same_code"])

    def test_a_constant_is_code_but_an_address_is_not(self):
        source = """
            char padding[PADDING] = {1}; long table[64] = {1};
            APART void moved(void) { for (int i = 0; i < PADDING; i += PADDING / 2) sink++; }
            APART long *reader(long i) { sink += table[i]; return table; }
            APART void bound(void) { sink = BOUND; }
            int main(void) { moved(); reader(3); bound(); return padding[1]; }"""
        for flags in ([], ["-fno-pie", "-no-pie"]):
            with self.subTest(flags):
                diff = self.compare(source, "-DPADDING=64 -DBOUND=5000000",
                                    "-DPADDING=9000 -DBOUND=6000000", *flags)
                self.assertEqual([diff.row(name)["same_code"] for name in ("reader", "bound")],
                                 [True, False])

    def test_added_and_removed_even_with_the_same_code(self):
        source = """APART void NAME(long n) { for (long i = 0; i < n; i++) sink++; }
                    int main(void) { NAME(1000); return 0; }"""
        diff = self.compare(source, "-DNAME=before", "-DNAME=after")
        self.assertEqual(diff.causes(), {"before": "removed", "after": "added"})
        self.assertEqual(diff.row("after")["old"]["instructions"], 0)

    def test_inlining_is_one_net_change_in_either_direction(self):
        inline = "-DHOW=__attribute__((always_inline))inline"
        for compiler, flags in (("gcc", []), ("gcc", ["-g0"]), ("clang", ["-fno-unroll-loops"])):
            with self.subTest(compiler=compiler, flags=flags):
                forwards = self.compare(INLINE, "-DHOW=APART", inline, *flags, compiler=compiler)
                for diff, side in ((forwards, "new"), (self.diff("new.tare", "old.tare"), "old")):
                    self.assertEqual(diff.causes(), {"first": "inlined", "second": "inlined"})
                    first = diff.row("first")
                    self.assertEqual([(m["name"], m["calls"], m["inlined_in"]) for m in first["inlined"]],
                                     [("inner", 300, side), ("middle", 300, side)])
                    self.assertLess(abs(first["change"]), first["old"]["instructions"] / 4)
        self.assertEqual(self.tare("diff", "old.tare", "new.tare", "--fail-above", "inner=30%").returncode, 0)

    def test_inlining_a_tiny_function_that_leaves_no_trace(self):
        source = """static HOW long step(long x) { return x * 3 + 1; }
                    APART void work(long n) { for (long i = 0; i < n; i++) sink = step(i); }
                    int main(void) { work(1000); return 0; }"""
        for compiler in C_COMPILERS:
            with self.subTest(compiler):
                diff = self.compare(source, "-DHOW=APART", "-DHOW=inline", "-g0", compiler=compiler)
                self.assertEqual(diff.causes(), {"work": "inlined"})

    def test_a_call_that_is_dropped_is_not_inlining(self):
        source = """APART void check(long n) { for (long i = 0; i < n; i++) sink ^= i; }
                    APART void work(void) {
                        for (int i = 0; i < 100; i++) { CHECK; sink++; } }
                    int main(void) { work(); return 0; }"""
        self.assertEqual(self.compare(source, "-DCHECK=check(50)", "-DCHECK=").causes(),
                         {"check": "removed", "work": "code"})

    def test_growth_in_rep_iterations_alone(self):
        source = """static char buffer[1 << 16];
            APART void clear(char *to, long size)
            { __asm__ volatile("rep stosb" : "+D"(to), "+c"(size) : "a"(0) : "memory"); }
            int main(void) { for (int i = 0; i < 10; i++) clear(buffer, SIZE); return 0; }"""
        row = self.compare(source, "-DSIZE=1000", "-DSIZE=60000").row("clear")
        self.assertEqual((row["change"], row["cause"], row["new"]["rep_iterations"]),
                         (0, "path", 600000))
        self.assertIn("repeats 60,000 times a call, up from 1,000", self.text())

    def test_a_profile_against_itself_shows_nothing(self):
        self.count(["ls", "-l", "/"], output="old.tare")
        diff = self.diff("old.tare", "old.tare")
        self.assertEqual({(row["cause"], row["change"], row["same_code"])
                          for row in diff.data["functions"]}, {(None, 0, True)})
        self.assertEqual(diff.data["warnings"], [])
        self.assertIn("No function changed.", self.tare("diff", "old.tare", "old.tare").stdout)
