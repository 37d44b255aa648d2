"""tare report --annotate."""
import os

import builds
import support
from builds import line_of

SOURCE = """
APART void work(long n)
{
    for (long i = 0; i < n; i++)
        sink += i;
    if (n < 0)
        __builtin_trap();
}
int main(void) { work(1000); work(500); return 0; }
"""


class Annotate(builds.TestCase):
    def annotated(self, name, profile="new.tare"):
        return self.tare_json("report", profile, "--annotate", name)["functions"]

    def test_counts_are_each_instructions_own_and_add_up(self):
        for compiler in builds.C_COMPILERS:
            with self.subTest(compiler):
                counted = self.build("new", SOURCE, "-fno-unroll-loops", compiler=compiler)
                (work,) = self.annotated("work")
                total = counted.instructions("work")
                self.assertEqual(sum(i["count"] for i in work["code"]), total)
                self.assertEqual(sum(line["instructions"] for line in work["lines"]),
                                 sum(i["count"] for i in work["code"] if "line" in i))
                body = [i for i in work["code"] if i.get("line") == line_of(SOURCE, "sink +=")]
                self.assertEqual({i["count"] for i in body}, {1500})
                self.assertEqual([i["count"] for i in work["code"] if i["text"] == "ud2"], [0])
                self.assertIn(1498, [i.get("taken") for i in work["code"]])
                text = self.tare("report", "new.tare", "--annotate", "work").stdout
                self.assertRegex(text, r"a\.c:\d+ +sink \+= i;")

    def test_functions_of_a_real_program_add_up(self):
        counted = self.count(["ls", "-l", "/"], output="new.tare")
        for function in counted.report["functions"][:8]:
            (found,) = self.annotated(function["id"])[:1]
            self.assertEqual(sum(i["count"] for i in found["code"]), found["instructions"])

    def test_code_with_no_symbols_or_unwind_table(self):
        self.tool("strip", support.build("loop.S", "-DN=10"), "-o", "new")
        function = self.measure("new").report["functions"][0]
        (found,) = self.annotated(function["name"])
        self.assertEqual([i["count"] for i in found["code"]], [10, 10, 1])

    def test_source_that_changed_since_the_build_is_not_shown(self):
        for keep_date in (False, True):
            with self.subTest(keep_date=keep_date):
                self.build("new", SOURCE)
                path = self.dir / "new-source" / "a.c"
                path.write_text("stale\n" * 30)
                if keep_date:
                    os.utime(path, (1, 1))
                self.measure("new")
                text = self.tare("report", "new.tare", "--annotate", "work").stdout
                self.assertNotIn("stale", text)
                self.assertIn("No source text", text)

    def test_lines_from_a_separate_debug_file(self):
        self.build("new", SOURCE, "-Wl,--build-id")
        self.tool("objcopy", "--only-keep-debug", "new", "new.debug")
        self.tool("objcopy", "--strip-all", "--add-gnu-debuglink=new.debug", "new")
        self.measure("new")
        self.assertIn(line_of(SOURCE, "sink +="),
                      [line["line"] for line in self.annotated("work")[0]["lines"]])

    def test_an_unknown_name_gets_a_suggestion(self):
        self.build("new", SOURCE)
        self.assert_one_error(self.tare("report", "new.tare", "--annotate", "wrok"), 2, "'work'")
