"""tare sample, by each way that works here, and its profiles in report and diff."""
import csv
import signal
import subprocess
import time

import support


def without_perf_events():
    return support.build(support.ROOT / "tests/support/confine.c", "-DALLOW_PTRACE")


def catches(pid, number):
    with open(f"/proc/{pid}/status") as status:
        caught = next(line for line in status if line.startswith("SigCgt:"))
    return int(caught.split()[1], 16) >> (number - 1) & 1


class ByPtrace(support.TestCase):
    """As in a stock container: an ordinary user, refused perf_event_open."""

    methods = {"ptrace"}

    def prefix(self):
        return [without_perf_events()]

    def command(self, *arguments, output="s.tare"):
        return [*self.prefix(), support.public_tare(), "sample", "-o", output, *arguments]

    def sample(self, *arguments, output="s.tare", status=0):
        done = self.run_command(self.command(*arguments, output=output), user=True)
        self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        report = self.tare_json("report", output)
        if report["conditions"]["sampled_on"] not in self.methods:
            self.skipTest("perf_event_open is refused to ordinary users here")
        return report

    def test_shares_in_threads_children_and_after_exec(self):
        for mode in ("both", "thread", "fork", "exec"):
            with self.subTest(mode):
                report = self.sample("--", support.build("sampled.c"), mode, 60)
                heavy, light = report["functions"][:2]
                self.assertEqual((heavy["id"], light["id"]), ("program:heavy", "program:light"))
                share = heavy["share"]
                self.assertLess(share["low"], share["high"])
                self.assertAlmostEqual(share["value"], 0.75, delta=0.05 + share["high"] - share["low"])
                self.assertGreater(heavy["seconds"], light["seconds"])

    def test_page_faults_are_not_user_time(self):
        report = self.sample("-F", 2000, "--", support.build("sampled.c"), "faults")
        ticks = 2000 * report["totals"]["cpu_seconds"]["value"]
        self.assertLess(report["totals"]["samples"]["value"], 0.6 * ticks)

    def test_no_system_call_is_spoilt(self):
        self.sample("-F", 20000, "--", support.build("undisturbed.c"))

    def test_exit_status(self):
        self.sample("--", "sh", "-c", "exit 3", status=3)
        self.assertEqual(self.sample("--", "sh", "-c", "kill $$", status=143)["signal"], 15)

    def test_program_can_be_stopped_and_continued(self):
        script = ("(until grep -q '^State:.[tT]' /proc/$$/status; do :; done; sleep 0.1;"
                  " touch seen; while kill -CONT $$; do sleep 0.05; done) >/dev/null 2>&1 &"
                  " kill -STOP $$; test -e seen; status=$?; kill $!; exit $status")
        self.sample("--", "sh", "-c", script)

    def test_running_process_outlives_its_sampling(self):
        server = self.start_command([support.build("sampled.c"), "serve"], user=True,
                                    stdin=subprocess.PIPE)
        server.stdout.readline()
        report = self.sample("-p", server.pid, "--", "sleep", "0.2")
        self.assertEqual(report["functions"][0]["id"], "program:heavy")
        self.assertEqual(report["command"][1], "serve")
        sampler = self.start_command(self.command("-p", server.pid), user=True)
        # Ctrl-C counts only once tare catches it, however long a busy machine takes to get there.
        while not catches(sampler.pid, signal.SIGINT):
            self.assertIsNone(sampler.poll())
            time.sleep(0.01)
        time.sleep(0.5)
        sampler.send_signal(signal.SIGINT)
        self.assertIn("in heavy", sampler.communicate(timeout=30)[1])
        self.assertEqual(sampler.returncode, 0)
        server.communicate(timeout=30)
        self.assertEqual(server.returncode, 0)

    def test_diff_tells_other_paths_from_noise(self):
        for mode in ("both", "swapped"):
            self.sample("--", support.build("sampled.c"), mode, output=mode)
        rows = self.tare_json("diff", "both", "swapped")["functions"]
        self.assertEqual({r["name"] for r in rows if not r["within_noise"]}, {"heavy", "light"})
        self.assertIn("beyond the sampling error", self.tare("diff", "both", "swapped").stdout)
        self.assertIn("same share", self.tare("diff", "both", "both").stdout)
        table = csv.DictReader(self.tare("report", "both", "--format", "csv").stdout.splitlines())
        self.assertEqual(next(table)["name"], "heavy")


class ByEvents(ByPtrace):
    methods = {"cycles", "cpu-clock"}

    def prefix(self):
        return []

    def test_page_faults_are_no_time(self):
        self.sample("--", "true")
        self.methods = {"page_faults"}
        first = self.sample("-e", "page-faults", support.build("sampled.c"), "faults")["functions"][0]
        self.assertEqual(first["name"], "touch_pages")
        self.assertNotIn("seconds", first)


class Mistakes(support.TestCase):
    def test_each_gets_one_line(self):
        for arguments, status, word in [
            ([], 125, "no program"),
            (["-F", "0", "true"], 125, "-F"),
            (["-F", "9999999", "true"], 125, "at most"),
            (["-e", "cylces", "true"], 125, "cycles"),
            (["-e", "page-faults:k", "true"], 125, "user mode"),
            (["-p", "2147483647"], 125, "no running process"),
            (["./absent"], 127, "not found"),
        ]:
            with self.subTest(arguments):
                self.assert_one_error(self.tare("sample", *arguments), status, word)

    def test_nothing_runs_where_both_ways_are_refused(self):
        done = self.tare("sample", "touch", "ran", user=True, confined=True)
        self.assert_one_error(done, 125, "ptrace", "tare count")
        self.assertEqual(list(self.dir.iterdir()), [])
