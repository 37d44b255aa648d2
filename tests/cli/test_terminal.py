"""What a person sees on a terminal of 80 columns: progress, tables, and flags that agree."""
import contextlib
import fcntl
import os
import re
import termios

import support

ERASE = "\r\033[K"
REGIONS = support.ROOT / "tests" / "samples" / "regions-1.tare"
NARROW = {"COLUMNS": 80}


class Progress(support.TestCase):
    def on_terminal(self, script, columns=80, **env):
        """All that a shell script writes to its terminal. In the script, tare is "$0"."""
        ours, theirs = os.openpty()
        self.addCleanup(os.close, ours)
        termios.tcsetwinsize(theirs, (24, columns))
        shell = self.start_command(
            ["bash", "-c", script, support.TARE], stdin=theirs, stdout=theirs, stderr=theirs,
            env={"TERM": "xterm", "NO_COLOR": None, "XDG_CACHE_HOME": self.dir, **env},
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while chunk := os.read(ours, 4096):
                shown += chunk
        self.assertEqual(shell.wait(), 0, shown)
        return shown.decode().replace("\r\n", "\n")

    def test_it_starts_below_the_programs_output_and_is_erased(self):
        for command, second in (("stat -r 3", "run 2 of 3"), ("vary -r 2", "run 2")):
            with self.subTest(command):
                first, *lines, summary = self.on_terminal(f'"$0" {command} printf abc').split(ERASE)
                self.assertEqual(first, "abc\n")
                self.assertEqual(lines[0], f"tare: {second}, with its output hidden")
                self.assertNotIn("\n", "".join(lines))
                self.assertRegex(summary, "^printf abc ")

    def test_it_never_wraps(self):
        self.assertEqual(self.on_terminal('"$0" stat -r 2 true', 12).split(ERASE)[1], "tare: run 2")

    def test_there_is_none_where_it_could_get_in_the_way(self):
        repeated = '"$0" stat -r 2 printf abc'
        for script, env in ((repeated, {"NO_COLOR": 1}), (repeated, {"TERM": "dumb"}),
                            (f"{repeated} | cat", {}), (f"set -m; {repeated} & wait", {}),
                            (f"{repeated} 2>log; cat log", {}), ('"$0" count printf abc', {})):
            with self.subTest(script=script, env=env):
                shown = self.on_terminal(script, **env)
                self.assertIn("Saved in", shown)
                self.assertNotRegex(shown, "\r|tare: run")

    def test_the_commands_that_measure_the_machine(self):
        for command, words, answer in (("calibrate", "loops of known count", "verdict"),
                                       ("peak --quick", "this machine's memory", "One thread"),
                                       ("memory --model true", "run 2 of 2", "Saved in")):
            with self.subTest(command):
                *before, line, result = self.on_terminal(f'"$0" {command}').split(ERASE)
                self.assertIn(words, line)
                self.assertIn(answer, result)
                plain = re.sub("\033\\[\\d+m", "", "".join(before) + result)
                self.assertLessEqual(max(map(len, plain.splitlines())), 80, plain)


class Tables(support.TestCase):
    def narrow(self, *arguments, **options):
        done = self.tare(*arguments, env=NARROW, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        text = done.stdout + done.stderr
        self.assertLessEqual(max(map(len, text.splitlines())), 80, text)
        return text

    def test_a_diff_of_stat_profiles_keeps_its_changes(self):
        self.assertRegex(self.narrow("stat", "-r", 3, "true", confined=True), "spread +min +max")
        text = self.narrow("diff", "tare.data", "tare.data")
        self.assertRegex(text, r"\ntotal +old +new +change +% +source\n")
        self.assertRegex(text, r"\nseconds .* clock, noise\n")
        self.assertNotRegex(text, "missing +missing")
        self.assertRegex(text, r"not compared: instructions,[^:]*missing from both profiles")

    def test_the_percentage_outlasts_the_change(self):
        sample = support.ROOT / "tests" / "samples" / "format-1.tare"
        text = self.tare("diff", sample, sample, env={"COLUMNS": 46}).stdout
        self.assertRegex(text, r"\ntotal +old +new +% +source\n")

    def test_events_keep_their_meanings(self):
        text = self.narrow("events", "faults")
        self.assertIn("major_faults", text)
        self.assertNotIn("...", text)
        self.assertIn("code or formula", self.narrow("events", "--model", "skylake", "cycles"))

    def test_events_keep_their_names_whole(self):
        search = ("events", "--model", "zen3", "stall")
        shown = re.findall(r"(?m)^\S+", self.narrow(*search))[2:]
        self.assertEqual(shown, [event["name"] for event in self.tare_json(*search)["events"]])

    def test_why_a_total_is_missing_is_never_cut(self):
        self.tare("memory", "--model", "true", env={"XDG_CACHE_HOME": self.dir})
        reason = self.tare_json("report")["totals"]["memory_stall"]["missing"]
        self.assertIn(f"missing: memory_stall {reason}", " ".join(self.narrow("report").split()))

    def test_regions_say_what_is_missing_as_stat_does(self):
        self.assertRegex(self.narrow("report", REGIONS), r"\n\nmissing: instr[^:]*\n  this virtual")

    def test_the_rest_of_varys_functions_is_a_row(self):
        text = self.narrow("vary", "-r", 4, "--top", 1, "sh", "-c", "echo >> n; seq $(wc -l < n)000")
        self.assertRegex(text, r"\n +\(\d+ more\)\n")

    def test_annotated_source_gives_up_its_indents(self):
        self.count([support.build(support.ROOT / "examples" / "primes.c")], output="tare.data")
        indented = r"primes\.c:\d+ {5,}for "
        self.assertRegex(self.tare("report", "--annotate=main", env={"COLUMNS": None}).stdout, indented)
        text = self.narrow("report", "--annotate=main")
        self.assertRegex(text, r"primes\.c:\d+ +for ")
        self.assertNotRegex(text, indented)


class Flags(support.TestCase):
    def test_a_process_id_is_given_alike(self):
        for command, status in (("stat", 125), ("sample", 125), ("regions", 2)):
            for pid in ("0", "x", 2**31):
                self.assert_one_error(self.tare(command, "-p", pid), status, "not a process id")
        self.assert_one_error(self.tare("regions", "-p", 2**30), 2, 2**30)
        self.assert_one_error(self.tare("regions", "-p", 5, 6), 2, "one process")
        self.assert_one_error(self.tare("regions", REGIONS), 2, "use tare report")

    def test_an_interval_takes_a_unit(self):
        until_three_rows = "until [ $(wc -l < rows) -gt 3 ]; do sleep 0.01; done"
        for interval in ("20ms", "0.02s", "20"):
            with open(self.dir / "rows", "w") as rows:
                self.tare("stat", "-I", interval, "sh", "-c", until_three_rows, stderr=rows, timeout=30)
            self.assertGreater(self.tare_json("report")["intervals"][2]["end"], 0.05, interval)
        for interval in ("0", "5m", "nan", "ms", "-1s", "1e30"):
            self.assert_one_error(self.tare("stat", "-I", interval, "true"), 125, "100ms or 2s")
            self.assert_one_error(self.tare("regions", "--interval", interval, 1), 2, "100ms or 2s")

    def test_a_format_for_a_measurement_points_to_report(self):
        self.assert_one_error(self.tare("count", "--format=json", "true"), 125, "tare report --format")
