"""tare memory as a user runs it, and the views of its profiles."""
import csv
import functools
import io
import json
import re
import statistics
import sys

import support

LINES_BYTES = 64 << 22
ENV = {"XDG_CACHE_HOME": support.scratch() / "cache"}


@functools.cache
def measured(phase):
    """The finished command, and its profile."""
    profile = support.scratch() / f"{phase}.tare"
    done = support.run([support.TARE, "memory", "--model", "-o", profile, "--",
                        support.build("phases.c"), phase], env=ENV, input="once\n")
    assert done.returncode == 0, done.stderr
    return done, profile


class Memory(support.TestCase):
    def report(self, phase):
        return self.tare_json("report", measured(phase)[1])

    def test_the_sentence_comes_first_and_the_output_once(self):
        done, _ = measured("all")
        self.assertEqual(done.stdout, "once\n")
        self.assertRegex(done.stderr, r"^Stalled on memory \d+% of the time \(\d+ to \d+\), mostly "
                                      r"in chase at phases\.c:\d+\. Moves [\d.]+ [MG]B/s, <?\d+% of "
                                      r"what one thread can get here: bound by .*\.\n.*ran twice")
        self.assertRegex(done.stderr, r"\nstalled  \|.+\| 0 to 100%\ntraffic  \|")

    def test_totals_and_functions(self):
        report = self.report("stream")
        totals = {name: figure["value"] for name, figure in report["totals"].items()}
        self.assertEqual(report["kind"], "memory")
        self.assertAlmostEqual(totals["footprint_bytes"] / LINES_BYTES, 1, delta=0.05)
        moved = totals["memory_read_bytes"] + totals["memory_write_bytes"]
        self.assertAlmostEqual(totals["memory_bandwidth"] * totals["seconds"] / moved, 1)
        self.assertAlmostEqual(
            totals["memory_peak_share"],
            min(1, totals["memory_bandwidth"] / report["memory"]["peak_bytes_per_second"]))
        self.assertEqual(sum(function["memory_read_bytes"] for function in report["functions"]),
                         totals["memory_read_bytes"])
        for owner in [report["totals"], *report["functions"], *report["memory"]["lines"],
                      *report["memory"]["intervals"]]:
            stall = owner["memory_stall"]
            if stall["value"] is None:
                self.assertTrue(stall["missing"])
            else:
                self.assertTrue(0 <= stall["low"] <= stall["value"] <= stall["high"] <= 1, stall)

    def test_verdicts(self):
        verdicts = {"all": "latency", "stream": "bandwidth", "compute": "neither"}
        self.assertEqual({phase: self.report(phase)["memory"]["verdict"] for phase in verdicts},
                         verdicts)

    def test_phases_show_over_time(self):
        stalls = [interval["memory_stall"]["value"]
                  for interval in self.report("all")["memory"]["intervals"]]
        known = [stall for stall in stalls if stall is not None]
        self.assertLess(statistics.median(known[:5]), 0.2)
        self.assertGreater(statistics.median(known[-5:]), 0.8)

    def test_csv_html_and_a_narrow_ascii_terminal(self):
        profile = measured("all")[1]
        first = next(csv.DictReader(io.StringIO(
            self.tare("report", "--format", "csv", profile).stdout)))
        self.assertEqual(first["name"], "chase")
        self.assertTrue(float(first["low"]) <= float(first["memory_stall"]) <= float(first["high"]))
        page = self.tare("report", "--format", "html", profile).stdout
        self.assertEqual(page.count("<svg role=img"), 3)
        self.assertIn("<h1>Stalled on memory", page)
        self.assertNotRegex(page, r"(?i)[\" ,=]-?(nan|inf)[\" ,]")
        text = self.tare("report", profile, env={"COLUMNS": 60, "LC_ALL": "C"}).stdout
        self.assertTrue(text.isascii())
        self.assertLessEqual(max(map(len, re.findall(r"(?m)^\w+ +\|.*", text))), 60)

    def test_diff(self):
        old, new = measured("compute")[1], measured("all")[1]
        for form in ("text", "markdown", "html"):
            done = self.tare("diff", old, new, "--format", form)
            self.assertEqual(done.returncode, 0, done.stderr)
            self.assertRegex(done.stdout, r"Stalled on memory \d+% of the time, up from \d+%")
            self.assertIn("chase: stalled ", done.stdout)
        diff = self.tare_json("diff", old, new)
        self.assertGreater(diff["totals"]["memory_stall"]["change"], 0)
        first = diff["memory"]["functions"][0]
        self.assertEqual(first["name"], "chase")
        self.assertNotIn("old", first)
        self.assertEqual(self.tare_json("diff", new, new)["memory"]["functions"], [])

    def test_an_ordinary_user_without_perf_events(self):
        refusing = support.build(support.ROOT / "tests/support/confine.c", "-DALLOW_PTRACE")
        done = self.run_command(
            [refusing, support.public_tare(), "memory", "--", support.build("phases.c"), "chase"],
            user=True, env={"XDG_CACHE_HOME": self.dir / "cache"})
        self.assertEqual(done.returncode, 0, done.stderr)
        report = self.tare_json("report")
        self.assertEqual(report["conditions"]["sampled_on"], "ptrace")
        self.assertEqual(report["totals"]["memory_stall"]["source"], "model")
        self.assertEqual(report["memory"]["verdict"], "latency")

    def test_traffic_needs_no_samples(self):
        done = self.tare("memory", "--", support.build("phases.c"), "stream", user=True,
                         confined=True, env={"XDG_CACHE_HOME": self.dir / "cache"})
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("SYS_PTRACE", done.stderr)
        report = self.tare_json("report")
        self.assertRegex(report["totals"]["memory_stall"]["missing"], "both are refused")
        self.assertGreater(report["totals"]["memory_read_bytes"]["value"], LINES_BYTES)
        self.assertGreater(report["totals"]["memory_bandwidth"]["value"], 0)
        self.assertNotRegex("".join(report["warnings"]), "different work")

        diff = self.tare_json("diff", measured("all")[1], "tare.data")
        self.assertTrue(diff["memory"]["functions"])
        for function in diff["memory"]["functions"]:
            self.assertNotIn("stall_seconds_change", function)
        text = self.tare("diff", measured("all")[1], "tare.data").stdout
        self.assertIn("stream: moves", text)
        self.assertNotIn(": stalled", text)

    def test_a_run_in_the_kernel_says_what_is_unseen(self):
        done = self.tare("memory", "--model", "--", "dd", "if=/dev/zero", "of=/dev/null", "bs=64M",
                         "count=100", env=ENV)
        self.assertRegex(done.stderr, r"warning: \d+% of the CPU time was in the kernel")

    def test_both_runs_inherit_every_ignored_signal(self):
        """posix_spawn leaves libc's own two ignored, and tare's threads must not undo that."""
        show = ["sh", "-c", "grep SigIgn /proc/self/status >> seen"]
        spawn = ("import os, sys; "
                 "os.waitpid(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)")
        for prefix in ([], [support.TARE, "memory", "--model", "--"]):
            self.run_command([sys.executable, "-c", spawn, *prefix, *show], env=ENV)
        native, *runs = (self.dir / "seen").read_text().splitlines()
        self.assertEqual(runs, [native, native])

    def test_too_short_a_run_says_so_and_keeps_its_status(self):
        done = self.tare("memory", "--model", "--", "false", env=ENV)
        self.assertEqual(done.returncode, 1, done.stderr)
        self.assertIn("too short", done.stderr.splitlines()[0])
        report = self.tare_json("report")
        self.assertIsNone(report["totals"]["memory_stall"]["value"])
        self.assertIsNone(report["memory"]["verdict"])
        self.assertGreater(report["totals"]["memory_read_bytes"]["value"], 0)

    def given(self, rate):
        done = self.tare("memory", "--model", f"--peak={rate}", "--", "true", env=ENV)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(self.tare("report", "--format", "json").stdout)

    def test_rates(self):
        for text, rate in {"6.4GB/s": 6.4e9, "6400 MB/s": 6.4e9, "2GiB/s": 2**31, "6.4G": 6.4e9,
                           "6.4gb/s": 6.4e9, "6.4e9": 6.4e9}.items():
            self.assertEqual(self.given(text)["memory"]["peak_bytes_per_second"], rate, text)

    def test_traffic_far_above_the_peak_is_flagged(self):
        report = self.given("1B/s")
        self.assertEqual(report["totals"]["memory_peak_share"]["value"], 1)
        self.assertRegex("\n".join(report["warnings"]), "times the peak.*--peak")
        self.assertIn("over 100% of the given", self.tare("report").stdout)

    def test_bad_command_lines_run_nothing(self):
        for rate in ("", "fast", "0", "0GB/s", "-1GB/s", "6.4", "6.4Gb/s", "6.4GB/h", "6.4XB/s",
                     "nan", "infGB/s", "1e999GB/s", "0x10GB/s", "GB/s"):
            self.assert_one_error(self.tare("memory", f"--peak={rate}", "--", "touch", "ran"), 125,
                                  "--peak", "6.4GB/s")
        self.assert_one_error(self.tare("memory"), 125, "no program")
        self.assert_one_error(self.tare("memory", "--", "./absent"), 127, "absent")
        self.assertEqual(list(self.dir.iterdir()), [])
