"""tare vary names the causes that matter and no others, and diff respects its spread."""
import support


class Case(support.TestCase):
    def vary(self, command, *flags, output="vary.tare", **options):
        done = self.tare("vary", *flags, "-o", output, "--", *command, **options)
        return self.counted(done, self.dir / output)


class Causes(Case):
    def check(self, case, causes, function, *flags, built=(), **options):
        varied = self.vary([support.build("varying.c", *built), case], "-r", 6, *flags, **options)
        variation = varied.report["variation"]
        self.assertEqual(varied.returncode, 0, varied.stderr)
        self.assertEqual(sorted(variation["causes"]), causes, varied.stderr)
        self.assertEqual(variation["functions"][0]["name"], function, varied.stderr)
        self.assertLess(variation["min"], variation["max"])
        self.assertIn(function, varied.stderr.splitlines()[0])
        return varied

    def test_random(self):
        varied = self.check("getrandom", ["random"], "fill_table", user=True, confined=True)
        self.assertIn("cause: random. With --repeatable it does not vary.", varied.stderr)
        variation, total = varied.report["variation"], varied.report["totals"]["instructions"]
        self.assertEqual((varied.report["kind"], variation["runs"]), ("vary", 6))
        self.assertEqual((total["low"], total["high"], total["range"]),
                         (variation["min"], variation["max"], "observed"))
        source = (support.PROGRAMS / "varying.c").read_text().splitlines()
        probe = next(number for number, line in enumerate(source, 1) if "the probe" in line)
        self.assertEqual({line["line"] for line in variation["lines"][:2]}, {probe, probe + 1})

    def test_layout(self):
        self.check("heap", ["layout"], "fill_table")

    def test_coarse_clock(self):
        self.check("coarse", ["clock"], "watch_coarse_clock")

    def test_spin_on_rdtsc(self):
        self.check("rdtsc", ["clock"], "spin_on_rdtsc")

    def test_pid(self):
        varied = self.check("pid", ["pid"], "fill_table")
        self.assertIn("With --repeatable=all it does not vary.", varied.stderr)

    def test_two_in_one_function(self):
        self.check("two", ["layout", "random"], "fill_table")

    def test_pinned_source_is_not_blamed(self):
        self.check("two", ["layout"], "fill_table", "--repeatable=random")

    def test_spin_lock(self):
        for built in ((), ("-O0",)):
            varied = self.check("lock", ["spin"], "take_lock", built=built)
            self.assertIn("cause: spin (in take_lock)", varied.stderr)

    def test_threads(self):
        self.check("race", ["threads"], "fill_table")

    def test_a_join_is_not_blamed_on_a_source(self):
        varied = self.vary([support.build("pinned.c"), "join"], "-r", 5)
        self.assertIn(varied.report["variation"]["causes"], ([], ["threads"]), varied.stderr)

    def test_file(self):
        self.check("file", ["other"], "fill_table")

    def test_steady(self):
        varied = self.vary([support.build("loop.S")])
        variation = varied.report["variation"]
        self.assertEqual((variation["causes"], variation["functions"]), ([], []))
        self.assertEqual((variation["min"], variation["max"]), (varied.total(), varied.total()))
        self.assertIn("does not vary", varied.stderr)

    def test_the_loaders_few_instructions_are_no_cause(self):
        varied = self.vary([support.build("varying.c"), "steady"])
        self.assertEqual(varied.report["variation"]["causes"], [], varied.stderr)

    def test_only(self):
        varied = self.vary([support.build("varying.c"), "getrandom"], "-r", 3, "--only=fill_table")
        self.assertEqual([row["name"] for row in varied.report["variation"]["functions"]],
                         ["fill_table"])


class Running(Case):
    def test_input_is_replayed_and_output_shown_once(self):
        varied = self.vary(["sh", "-c", "read a; echo $a >>seen; echo $a; exit 3"], "-r", 3,
                           input="word\n")
        self.assertEqual((varied.returncode, varied.stdout), (3, "word\n"))
        seen = (self.dir / "seen").read_text().splitlines()
        self.assertGreaterEqual(len(seen), 3)
        self.assertEqual(set(seen), {"word"})

    def test_interrupted(self):
        varied = self.vary(["sh", "-c", "[ -e ran ] && kill -INT $$; : >ran"])
        self.assertEqual((varied.returncode, varied.report["variation"]["runs"]), (130, 1))
        self.assertIn("a signal ended run 2", varied.stderr)

    def test_bad_input(self):
        self.assert_one_error(self.tare("vary"), 125, "no program")
        self.assert_one_error(self.tare("vary", "-r", 1, "true"), 125, "at least 2")
        self.assert_one_error(self.tare("vary", "./absent"), 127, "not found")


class Gate(Case):
    def test_spread_passes_and_growth_fails(self):
        program = support.build("varying.c")
        for name in ("old", "new"):
            self.vary([program, "getrandom"], "-r", 12, output=name)
        self.vary([support.build("varying.c", "-O0"), "getrandom"], "-r", 3, output="slow")
        for limit in ("0", "fill_table=0"):
            for pair, status in ((("old", "new"), 0), (("new", "old"), 0), (("old", "slow"), 1)):
                done = self.tare("diff", *pair, "--fail-above", limit)
                self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        rows = self.tare_json("diff", "old", "new")["functions"]
        self.assertEqual([row.get("cause") for row in rows if row["name"] == "fill_table"], [None])
