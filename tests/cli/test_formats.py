"""The formats that other programs read: callgrind, folded stacks, and HTML in a real browser."""
import html
import json
import os
import re

import support

SOURCE = """
#define KEPT __attribute__((noipa))
KEPT int awkward(int x) { return x + 1; }
KEPT int spin(int n)
{
    int sum = 0;
    for (volatile int i = 0; i < n; i++) sum += i; /* </script><img src=x> */
    return sum;
}
KEPT int nest(int depth) { volatile int x = depth ? nest(depth - 1) : spin(PASSES); return x; }
void _start(void)
{
    for (int i = 0; i < 7; i++)
        awkward(i);
    nest(3);
    spin(10);
    __asm__ volatile("syscall" : : "a"(60), "D"(0));
}
"""
AWKWARD = b"=</script><script>document.title='x'</script><!--|\"';\x1b[31m\xff\n&amp;"
SHOWN = "=</script><script>document.title='x'</script><!--|\"';\\x1b[31m\\xff\\x0a&amp;"

# Runs after the page's own scripts, and leaves what STEPS returns in the body.
PROBE = """<script>
const errors = [];
addEventListener("error", (event) => errors.push(event.message));
addEventListener("load", () => {
  const all = (selector) => [...document.querySelectorAll(selector)];
  const texts = (selector) => all(selector).map((node) => node.textContent);
  const click = (selector, text) => all(selector).find((node) => node.textContent === text).click();
  const search = (text) => {
    all("input")[0].value = text;
    all("input")[0].dispatchEvent(new Event("input"));
  };
  const seen = {};
  try { STEPS } catch (error) { errors.push(String(error)); }
  Object.assign(seen, { errors, title: document.title, images: all("img").length });
  document.body.textContent = JSON.stringify(seen);
});
</script></body>"""


class TestCase(support.TestCase):
    def profile(self, *flags, passes=1000):
        (self.dir / "app.c").write_text(SOURCE)
        for command in (["gcc", "-O2", "-g", "-nostdlib", "-static", f"-DPASSES={passes}", "app.c",
                         "-o", "app"],
                        ["objcopy", "--redefine-sym", "awkward=" + os.fsdecode(AWKWARD), "app"]):
            done = self.run_command(command)
            self.assertEqual(done.returncode, 0, done.stderr)
        return self.count(["./app", "<img src=x>"], *flags, output=f"{passes}.tare")

    def export(self, counted, name, *flags):
        done = self.tare("report", counted.profile, "--format", name, *flags, errors="strict")
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertNotIn("\x1b", done.stdout)
        return done.stdout


class Folded(TestCase):
    def test_stacks(self):
        counted = self.profile("--stacks")
        lines = dict(line.rsplit(" ", 1) for line in self.export(counted, "folded").splitlines())
        self.assertEqual(sum(map(int, lines.values())), counted.total())
        self.assertLessEqual({"_start;nest;nest;nest;nest;spin", "_start;spin",
                              "_start;" + SHOWN.replace(";", ":")}, set(lines))

    def test_without_stacks_each_function_is_a_line(self):
        counted = self.profile()
        done = self.tare("report", counted.profile, "--format", "folded")
        self.assertIn("--stacks", done.stderr)
        self.assertIn(f"spin {counted.instructions('spin')}", done.stdout.splitlines())
        self.assertEqual(len(done.stdout.splitlines()), len(counted.report["functions"]))


class Callgrind(TestCase):
    def annotate(self, counted, *flags):
        """What callgrind_annotate makes of the export: the count of each row."""
        support.need("callgrind_annotate")
        (self.dir / "callgrind.out").write_text(self.export(counted, "callgrind"))
        done = self.run_command(["callgrind_annotate", "--threshold=100", "--show-percs=no", *flags,
                                 "callgrind.out"])
        self.assertEqual((done.returncode, done.stderr), (0, ""))
        rows = re.findall(r"^ *([\d,]+) +(\S.*?)(?: \[/.*\])?$", done.stdout, re.MULTILINE)
        return {name: int(count.replace(",", "")) for count, name in rows}

    def test_own_counts_with_and_without_stacks(self):
        for flags in ([], ["--stacks"]):
            with self.subTest(flags):
                counted = self.profile(*flags)
                rows = self.annotate(counted, "--auto=yes")
                self.assertEqual(rows["PROGRAM TOTALS"], counted.total())
                for name in ("spin", "nest", "_start"):
                    self.assertEqual(rows[f"app.c:{name}"], counted.instructions(name))
                self.assertEqual(rows[f"app.c:{SHOWN}"], 14)
                self.assertGreater(rows[SOURCE.splitlines()[6].strip()], 4000)

    def test_inclusive_counts(self):
        counted = self.profile("--stacks")
        rows = self.annotate(counted, "--inclusive=yes", "--auto=no")
        for name in ("spin", "nest", "_start"):
            self.assertEqual(rows[f"app.c:{name}"], counted.function(name)["inclusive"])

    def test_rows_add_up_for_a_program_with_libraries(self):
        counted = self.count([support.build("exceptions.cpp")])
        rows = self.annotate(counted, "--auto=no")
        self.assertEqual(rows.pop("PROGRAM TOTALS"), counted.total())
        self.assertEqual(sum(rows.values()), counted.total())


class Page(TestCase):
    def browse(self, page, steps):
        support.need("chromium")
        self.assertNotRegex(page, r"<img|<script>document|<link|https?://")
        (self.dir / "page.html").write_text(page.replace("</body>", PROBE.replace("STEPS", steps)))
        done = self.run_command(
            ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
             "--disable-background-networking", "--disable-component-update", "--disable-sync",
             *(["--no-sandbox"] if os.geteuid() == 0 else []), f"--user-data-dir={self.dir}/chromium",
             "--dump-dom", (self.dir / "page.html").as_uri()])
        body = re.search(r"<body>(\{.*\})", done.stdout)
        self.assertTrue(body, done.stderr)
        seen = json.loads(html.unescape(body[1]))
        self.assertEqual((seen["errors"], seen["images"]), ([], 0))
        self.assertIn("<img src=x>", seen["title"])
        return seen

    def test_table_flame_graph_and_code(self):
        counted = self.profile("--stacks")
        seen = self.browse(self.export(counted, "html"), """
            seen.sentence = texts("h1")[0];
            seen.first = texts("td.name");
            seen.lines = texts("#function .wide");
            seen.counts = texts("#function .halves > :last-child .share");
            click("th", "calls");
            seen.byCalls = texts("td.name");
            click("th", "calls");
            seen.reversed = texts("td.name");
            search("NES");
            seen.found = texts("td.name");
            seen.marked = texts(".flame .match");
            click("td.name", "nest");
            seen.selected = texts("#function h2");
            seen.neighbours = texts("#function .link");
            click(".flame div", "spin");
            seen.zoomed = texts(".flame div");
        """)
        self.assertIn(f"exactly {counted.total():,} instructions", seen["sentence"])
        self.assertEqual(seen["first"][0], "spin")
        self.assertIn(SOURCE.splitlines()[6], seen["lines"])
        self.assertEqual(sum(int(count.replace(",", "") or 0) for count in seen["counts"]),
                         counted.instructions("spin"))
        self.assertEqual(seen["byCalls"], [SHOWN, "nest", "spin", "_start"])
        self.assertEqual(seen["reversed"], seen["byCalls"][::-1])
        self.assertEqual((seen["found"], seen["selected"]), (["nest"], ["nest"]))
        self.assertEqual(seen["marked"], ["nest"] * 4)
        self.assertEqual(seen["neighbours"], ["nest", "_start", "nest", "spin"])
        self.assertEqual(seen["zoomed"], ["all", "_start", *["nest"] * 4, "spin"])

    def test_without_stacks(self):
        counted = self.profile()
        seen = self.browse(self.export(counted, "html", "--top", "2"),
                           'seen.names = texts("td.name"); seen.note = texts("#flame p")[0];')
        self.assertEqual(seen["names"], [f["name"] for f in counted.report["functions"][:2]])
        self.assertIn("--stacks", seen["note"])

    def test_a_kind_without_counts(self):
        done = self.tare("sample", "-o", "s.tare", "--", "true", "<img src=x>")
        self.assertEqual(done.returncode, 0, done.stderr)
        seen = self.browse(self.tare("report", "s.tare", "--format", "html").stdout,
                           'seen.totals = texts(".card span");')
        self.assertEqual(seen["totals"], list(self.tare_json("report", "s.tare")["totals"]))
        for name in ("callgrind", "folded"):
            self.assert_one_error(self.tare("report", "s.tare", "--format", name), 2, "tare count")

    def test_diff(self):
        old, new = self.profile(), self.profile(passes=2000)
        done = self.tare("diff", old.profile, new.profile, "--format", "html", "--fail-above", "1%")
        self.assertEqual(done.returncode, 1, done.stderr)
        seen = self.browse(done.stdout, 'seen.row = texts("tbody tr:first-child td");'
                                        'seen.gate = texts(".failed");')
        change = new.instructions("spin") - old.instructions("spin")
        self.assertEqual([seen["row"][i] for i in (0, 5, 6)], [f"+{change:,}", "spin", "path"])
        self.assertIn("app.c:7", seen["row"][7])
        self.assertEqual(len(seen["gate"]), 1)
