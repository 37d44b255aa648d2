"""The gate, the warnings, bad input, and users' text in each format."""
import json
import re

import builds
import support

PROGRAM = """
static APART void grows(long n) __asm__(SYMBOL);
static APART void grows(long n) { for (long i = 0; i < n; i++) sink++; }
APART void steady(long n) { for (long i = 0; i < n; i++) sink++; }
int main(int argc, char **argv) { (void)argv; grows(N); steady(100000); return argc - 1; }
"""


class Gate(builds.TestCase):
    def setUp(self):
        super().setUp()
        self.changes = self.compare(PROGRAM, "-DN=1000", "-DN=3000", '-DSYMBOL="grows"')

    def gate(self, *limits, old="old.tare", new="new.tare", **options):
        return self.tare("diff", old, new, *(f"--fail-above={limit}" for limit in limits), **options)

    def test_limits(self):
        total = self.changes.data["totals"]["instructions"]["change"]
        statuses = {"0.5%": 1, "5%": 0, str(total): 0, str(total - 1): 1, "grows=100%": 1,
                    "grows=200%": 0, "grows=5000": 1, "program:grows=5000": 1, "steady=0": 0,
                    "stores=1000": 1, "stores=3000": 0}
        self.assertEqual({limit: self.gate(limit).returncode for limit in statuses}, statuses)
        self.assertEqual(self.gate("0", old="new.tare", new="old.tare").returncode, 0)

    def test_any_of_several_limits_fails_it_for_an_ordinary_user(self):
        done = self.gate("5%", "grows=1%", "steady=1%", user=True, confined=True)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertEqual(re.findall(r"Gate (\w+): (\w+)", done.stdout),
                         [("passed", "instructions"), ("exceeded", "grows"), ("passed", "steady")])
        done = self.tare("diff", "old.tare", "new.tare", "--fail-above", "grows=1%", "--format", "json")
        self.assertEqual((done.returncode, json.loads(done.stdout)["gate"]["exceeded"]), (1, True))

    def test_what_cannot_be_judged_exits_2(self):
        self.assert_one_error(self.gate("growz=1%"), 2, "growz", "did you mean 'grows'")
        self.assert_one_error(self.gate("cycles=1%"), 2, "cycles")
        for limit in ("", "%", "-1%", "1%%", "=1", "grows=", "nan", "0x10", "1.2.3", "1 %"):
            self.assert_one_error(self.gate(limit), 2, "such as 1%")
        self.assert_one_error(self.gate("1%", old="absent.tare"), 2, "absent.tare")
        self.assert_one_error(self.gate("1%", new="new"), 2, "new")
        self.assert_one_error(self.tare("diff", "old.tare"), 2, "two profiles")
        self.assert_one_error(self.tare("diff"), 2, "tare.data.old", "twice")
        self.build("new", PROGRAM, "-DN=1000", '-DSYMBOL="renamed"')
        self.assert_one_error(self.gate("grows=1%"), 2, "did not run in the new")

    def test_profiles_of_different_things_exit_2(self):
        self.count(["./new"], "--only", "grows", output="only.tare")
        self.assert_one_error(self.gate("1%", new="only.tare"), 2, "the same --only")
        self.tare("sample", "-o", "sampled.tare", "--", "./new")
        self.assert_one_error(self.gate(new="sampled.tare"), 2, "count", "sample")

    def test_the_last_two_profiles_are_the_default(self):
        for side in ("old", "new"):
            self.tare("count", "--", f"./{side}")
        self.assertRegex(self.tare("diff").stdout, r"\ngrows: \+")

    def test_differences_of_set_up_are_named(self):
        self.assertEqual(self.changes.data["warnings"], [])
        self.measure("new", "extra", env={"EXTRA": "secret"})
        warnings = "\n".join(self.diff().data["warnings"])
        for words in ("'./new extra' now", "EXTRA added", "exit status differs: 0 before, 1 now"):
            self.assertIn(words, warnings)
        self.assertNotIn("secret", warnings)

    def test_text_fits_a_narrow_terminal(self):
        done = self.tare("diff", "old.tare", "new.tare", env={"COLUMNS": 50})
        self.assertLessEqual(max(map(len, done.stdout.splitlines())), 50)

    def test_names_stay_text(self):
        name = "=<script>|`x`*'\"\x1b[31m\udcff &user"
        for side in ("old", "new"):
            self.tool("objcopy", "--redefine-sym", f"grows={name}", side)
            self.measure(side)
        annotated = self.tare("report", "new.tare", "--annotate", name)
        for output in (self.text(), self.text("--format", "markdown"), annotated.stdout):
            self.assertIn("script", output)
            self.assertNotRegex(output, "[\x1b\udcff]")
        self.assertEqual(self.diff().data["functions"][0]["name"],
                         "=<script>|`x`*'\"\x1b[31m\\xff &user")
        markdown = self.text("--format", "markdown")
        self.assertNotIn("<", markdown)
        row = next(line for line in markdown.splitlines() if line.startswith("| ="))
        self.assertEqual(re.sub(r"\\.", "", row).count("|"), 8)


class Large(builds.TestCase):
    def test_markdown_of_two_real_programs_fits_a_comment(self):
        support.need("perl", "lua5.4")
        self.count(["perl", "-e", "1"], output="old.tare")
        self.count(["lua5.4", "-e", "x = 1"], output="new.tare")
        self.assertGreater(len(self.diff().data["functions"]), 500)
        self.assertLess(len(self.text("--format", "markdown")), 10000)
