"""The command line, the output file, and the views of a profile."""
import csv
import io
import json
import os

import support

SAMPLES = support.ROOT / "tests" / "samples"
SAMPLE = SAMPLES / "format-1.tare"


class Views(support.TestCase):
    def test_format_1_keeps_every_value(self):
        expected = json.loads((SAMPLES / "format-1.json").read_text())

        def check(got, want):
            if isinstance(want, dict):
                for key in want:
                    check(got[key], want[key])
            elif isinstance(want, list):
                self.assertEqual(len(got), len(want))
                for pair in zip(got, want):
                    check(*pair)
            else:
                self.assertEqual(got, want)

        check(self.tare_json("report", SAMPLE), expected)

    def test_text_starts_with_a_sentence_and_fits(self):
        self.assertRegex(self.tare("report", SAMPLE).stdout, r"^\./calls ran exactly 265 instr")
        for columns in (32, 45, 60):
            lines = self.tare("report", SAMPLE, env={"COLUMNS": columns}).stdout.splitlines()
            functions = lines[max(i for i, line in enumerate(lines) if not line):]
            self.assertLessEqual(max(map(len, functions)), columns)
            self.assertIn("106", functions[2])

    def test_top_and_csv(self):
        self.assertIn("(5 more)", self.tare("report", "--top", "2", SAMPLE).stdout)
        done = self.tare("report", SAMPLE, "--format=csv", "--top=2")
        rows = [(r["name"], r["calls"]) for r in csv.DictReader(io.StringIO(done.stdout))]
        self.assertEqual(rows, [("_start", "1"), ("leaf", "55")])

    def test_hostile_names_stay_text(self):
        program = self.dir / "hostile"
        name = b'=cmd|"x",\x1b[31m</script>\xff\xc3\xa9'
        self.run_command(["objcopy", "--redefine-sym", os.fsdecode(b"spin=" + name),
                          support.build("loop.S", "-DN=10"), program])
        counted = self.count([program], "--step")
        self.assertEqual(counted.calls('=cmd|"x",\x1b[31m</script>\\xffé'), 1)
        shown = '=cmd|"x",\\x1b[31m</script>\\xffé'
        self.assertIn(shown, counted.stderr)
        table = self.tare("report", counted.profile, "--format", "csv").stdout
        self.assertEqual(next(csv.DictReader(io.StringIO(table)))["name"], "'" + shown)

    def test_bad_profiles_are_refused_by_name(self):
        good = SAMPLE.read_bytes()
        for content, words in [(b"", "empty"), (b"PERFILE2" * 9, "not a tare profile"),
                               (good[:-1], "cut off"), (good[:-1] + b"?", "corrupt"),
                               (good[:8] + b"\2" + good[9:], "newer")]:
            (self.dir / "bad").write_bytes(content)
            self.assert_one_error(self.tare("report", "bad"), 2, "bad", words)
        self.assert_one_error(self.tare("report", "/dev/zero"), 2, "not a tare profile")
        self.assert_one_error(self.tare("report"), 2, "tare.data", "tare count")

    def test_full_disk_is_an_error(self):
        with open("/dev/full", "w", encoding="utf-8") as full:
            self.assert_one_error(self.tare("report", SAMPLE, stdout=full), 2, "No space")


class CommandLine(support.TestCase):
    def test_help_and_version(self):
        self.assertRegex(self.tare("--version").stdout, r"^tare \d+\.\d+\.\d+\n$")
        for words in (["--help"], ["count", "--help"], ["help", "report"]):
            done = self.tare(*words)
            self.assertEqual(done.returncode, 0)
            self.assertIn("Examples:\n  tare ", done.stdout)

    def test_mistakes(self):
        self.assert_one_error(self.tare("cuont"), 2, "did you mean 'count'")
        self.assert_one_error(self.tare("count", "--setp", "true"), 125, "did you mean --step")
        self.assert_one_error(self.tare("count"), 125, "no program")
        self.assert_one_error(self.tare("count", "-o"), 125, "needs a value")
        self.assert_one_error(self.tare("report", "--top", "-1"), 2, "whole number")
        self.assert_one_error(self.tare("report", "--format", "xml"), 2, "text, json")
        self.assert_one_error(self.tare("report", "a", "b"), 2, "'b'")


class OutputFile(support.TestCase):
    def step(self, passes, *flags, **options):
        program = support.build("loop.S", f"-DN={passes}")
        return self.tare("count", "--step", *flags, program, **options)

    def total(self, name):
        return self.tare_json("report", name)["totals"]["instructions"]["value"]

    def test_previous_profile_is_kept_and_a_failure_changes_nothing(self):
        for passes in (30, 10, 20):
            self.assertEqual(self.step(passes).returncode, 7)
        self.assertEqual(self.tare("count", "--step", "./missing").returncode, 127)
        self.assertEqual((self.total("tare.data.old"), self.total("tare.data")), (26, 46))
        self.assertEqual(sorted(os.listdir(self.dir)), ["tare.data", "tare.data.old"])

    def test_failed_write_keeps_the_earlier_profile(self):
        self.step(10)
        done = self.run_command(["prlimit", "--fsize=100", support.TARE, "count", "--step",
                                 support.build("loop.S", "-DN=20")])
        self.assertEqual(done.returncode, 125)
        self.assertEqual(self.total("tare.data"), 26)
        self.assertEqual(os.listdir(self.dir), ["tare.data"])

    def test_unwritable_output_is_refused_before_the_program_starts(self):
        (self.dir / "locked").mkdir(0o555)
        for output in ("locked/out", "missing/out", "locked", ""):
            done = self.tare("count", "-o", output, "touch", "ran", user=True)
            self.assert_one_error(done, 125, output, "-o FILE")
            self.assertFalse((self.dir / "ran").exists())

    def test_devices_and_links_stay_what_they_are(self):
        self.assertEqual(self.step(10, "-o", "/dev/null", user=True).returncode, 7)
        (self.dir / "real").touch()
        (self.dir / "link").symlink_to("real")
        self.step(10, "-o", "link")
        self.assertTrue((self.dir / "link").is_symlink())
        self.assertEqual(self.total("real"), 26)
