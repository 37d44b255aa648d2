"""tare stat, as root, as an ordinary user, and with perf_event_open refused."""
import os
import pty
import signal
import statistics
import subprocess

import support

WAYS = [{}, {"user": True}, {"user": True, "confined": True}]
ALWAYS = ["seconds", "cpu_seconds", "context_switches", "page_faults", "max_rss_bytes"]


class StatCase(support.TestCase):
    def stat(self, *arguments, output="stat.tare", status=0, **options):
        (self.dir / output).unlink(missing_ok=True)
        done = self.tare("stat", "-o", output, *arguments, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        return self.counted(done, self.dir / output)


class Counting(StatCase):
    def test_threads_and_children_are_counted(self):
        program = support.build("touching.c")
        for way in WAYS:
            with self.subTest(**way):
                few, many = (self.stat("--", program, pages, **way) for pages in (0, 3000))
                self.assertAlmostEqual(many.total("page_faults") - few.total("page_faults"), 9000,
                                       delta=100)
                self.assertGreater(many.total("max_rss_bytes"), 3000 * 4096)
                for name in ALWAYS:
                    self.assertGreater(many.total(name), 0, name)
                    self.assertIn(many.report["totals"][name]["source"], ("kernel", "clock"))

    def test_cpu_time_includes_the_kernels(self):
        script = "dd if=/dev/zero of=/dev/null bs=1M count=3000 status=none; times"
        for way in WAYS:
            with self.subTest(**way):
                counted = self.stat("--", "sh", "-c", script, **way)
                in_kernel = float(counted.stdout.split("m")[-1].rstrip("s\n"))
                self.assertGreater(counted.total("cpu_seconds"), in_kernel / 2)
                self.assertAlmostEqual(counted.total("user_seconds") + counted.total("system_seconds"),
                                       counted.total("cpu_seconds"))

    def test_what_is_refused_is_missing_with_its_cause(self):
        counted = self.stat("--", "true", user=True, confined=True)
        for name in ("instructions", "cycles", "instructions_per_cycle", "migrations"):
            self.assertIsNone(counted.total(name))
            self.assertIn("seccomp", counted.report["totals"][name]["missing"])
        self.assertIn("tare count", counted.stderr)

    def test_it_fails_before_running_if_nothing_asked_for_counts(self):
        done = self.tare("stat", "-e", "cycles:u,r01c4", "--", "echo", "ran", confined=True)
        self.assert_one_error(done, 125, "cannot count cycles")
        self.assertEqual((done.stdout, os.listdir(self.dir)), ("", []))
        counted = self.stat("-e", "cycles,page-faults", "--", "true", confined=True)
        self.assertGreater(counted.total("page_faults"), 0)

    def test_what_could_only_be_zero_is_refused(self):
        self.assert_one_error(self.tare("stat", "-e", "cs:u", "--", "true"), 125, "kernel mode")

    def test_statuses_and_streams_are_the_programs(self):
        counted = self.stat("--", "sh", "-c", "cat; exit 3", input="text", status=3)
        self.assertEqual((counted.stdout, counted.report["exit"]), ("text", 3))
        self.assertEqual(self.stat("--", "sh", "-c", "kill -9 $$", status=137).report["signal"], 9)
        self.assert_one_error(self.tare("stat", "--", "./absent"), 127, "not found")
        descriptors = ["ls", "/proc/self/fd"]
        self.assertEqual(self.stat("-r", 2, "--", *descriptors, input="").stdout,
                         self.run_command(descriptors).stdout)

    def test_own_formulas(self):
        counted = self.stat("-m", "twice=2*page-faults", "-m", "more=twice+1", "-m", "none=1/0",
                            "--", "true")
        self.assertEqual(counted.total("more"), 2 * counted.total("page_faults") + 1)
        self.assertEqual(counted.report["totals"]["more"]["source"], "kernel")
        self.assertIn("divides by 0", counted.report["totals"]["none"]["missing"])

    def test_intervals_add_up(self):
        for way in WAYS:
            with self.subTest(**way):
                counted = self.stat("-I", 20, "--", "sh", "-c", "ls; sleep 0.3; ls", **way)
                faults = [i["totals"]["page_faults"]["value"] for i in counted.report["intervals"]]
                self.assertGreater(len(faults), 1)
                self.assertEqual(sum(faults), counted.total("page_faults"))


class Attached(StatCase):
    def waiting(self, **way):
        process = self.start_command([support.build("touching.c"), 3000, "wait"],
                                     stdin=subprocess.PIPE, user=way.get("user", False))
        process.stdout.readline()
        return process

    def test_until_interrupted(self):
        for way in WAYS:
            with self.subTest(**way):
                process, output = self.waiting(**way), self.dir / f"{len(way)}.tare"
                stat = self.start_command([support.public_tare(), "stat", "-I", 10, "-o", output,
                                           "-p", process.pid], **way)
                stat.stderr.readline()
                print(file=process.stdin, end="x", flush=True)
                process.stdout.readline()
                stat.send_signal(signal.SIGINT)
                stat.communicate(timeout=support.TIMEOUT)
                self.assertEqual(stat.returncode, 0)
                report = self.tare_json("report", output)
                self.assertAlmostEqual(report["totals"]["page_faults"]["value"], 9000, delta=200)
                self.assertIn("touching", report["command"][0])
                self.assertIsNone(process.poll())

    def test_for_as_long_as_a_command_runs(self):
        counted = self.stat("-p", self.waiting().pid, "--", "sleep", "0.05")
        self.assertLess(counted.total("page_faults"), 10)

    def test_no_such_process(self):
        self.assert_one_error(self.tare("stat", "-p", 2**30), 125, "no running process")


class Repeated(StatCase):
    def test_median_and_spread(self):
        counted = self.stat("-r", 5, "--", "true")
        values, total = counted.report["series"]["seconds"]["values"], counted.report["totals"]["seconds"]
        self.assertEqual((counted.report["runs"], len(values), total["range"]), (5, 5, "observed"))
        self.assertEqual([total["low"], total["value"], total["high"]],
                         [min(values), statistics.median(values), max(values)])

    def sums(self, **options):
        (self.dir / "sums").unlink(missing_ok=True)
        counted = self.stat("-r", 3, "--", "sh", "-c", "head -c 3000000 | cksum | tee -a sums", **options)
        self.assertEqual((self.dir / "sums").read_text(), 3 * counted.stdout)
        return int(counted.stdout.split()[1])

    def test_input_is_replayed_and_output_shown_once(self):
        self.assertEqual(self.sums(input="short"), 5)
        self.assertEqual(self.sums(input="0123456789" * 250000), 2500000)
        self.assertEqual(self.sums(stdin=self.start_command(["seq", "inf"]).stdout), 3000000)
        (self.dir / "input").write_text("skipped, kept")
        with open(self.dir / "input", "rb", buffering=0) as file:
            file.seek(9)
            self.assertEqual(self.sums(stdin=file), 4)

    def test_input_that_stays_open_is_not_waited_for(self):
        self.stat("-r", 2, "--", "true", stdin=self.start_command(["sleep", "999"]).stdout)

    def test_hidden_runs_see_the_same_kind_of_output(self):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        self.stat("-r", 3, "--", "test", "-t", "1", stdout=theirs)
        self.stat("-r", 3, "--", "sh", "-c", "test -p /dev/stdout && seq 100000")

    def test_the_first_failure_is_the_status(self):
        script = "echo >> runs; exit $(( $(wc -l < runs) * 2 - 2 ))"
        self.assertEqual(self.stat("-r", 3, "--", "sh", "-c", script, status=2).report["runs"], 3)

    def test_an_interrupt_ends_the_series(self):
        script = "echo >> runs; [ $(wc -l < runs) = 3 ] && kill -TERM $$; true"
        counted = self.stat("-r", 9, "--", "sh", "-c", script, status=143)
        self.assertEqual(counted.report["runs"], 2)
        self.assertIn("run 3 of 9", counted.report["warnings"][0])

    def test_a_change_is_real_only_if_it_clears_the_spread(self):
        def measure(output, pages):
            script = f"echo >> {output}.n; exec $0 $(( {pages} + 1000 * $(wc -l < {output}.n) ))"
            self.stat("-r", 3, "--", "sh", "-c", script, support.build("touching.c"), output=output)

        for output, pages in (("base", 0), ("near", 1000), ("far", 3000)):
            measure(output, pages)
        for new, noise in (("near", True), ("far", False)):
            self.assertEqual(self.tare_json("diff", "base", new)["totals"]["page_faults"]["within_noise"], noise)
            gated = self.tare("diff", "--fail-above", "page_faults=1%", "base", new)
            self.assertEqual(gated.returncode, 0 if noise else 1, gated.stderr)
        self.assertIn("Within the noise", self.tare("diff", "base", "base").stdout)
        self.stat("--", "true", output="once")
        self.assertIn("Too few runs", self.tare("diff", "base", "once").stdout)


class BadInput(support.TestCase):
    def refused(self, *arguments):
        return self.tare("stat", *arguments, "--", "true")

    def test_events(self):
        self.assert_one_error(self.refused("-e", "cyclez"), 125, "cyclez", "did you mean cycles")
        self.assert_one_error(self.refused("-e", "page-fualts"), 125, "page-faults")
        self.assert_one_error(self.refused("-e", "cycles:z"), 125, "modifier")
        self.assert_one_error(self.refused("-e", "cs,{cycles"), 125, "expected '}'")
        self.assert_one_error(self.refused("-e", ""), 125, "expected an event")
        self.assertNotIn("\x1b", self.refused("-e", "\x1b[2J").stderr)

    def test_a_formulas_fault_is_marked(self):
        for formula, fault in (("x=cycles/*2", "*"), ("x=1+cyclez", "c"), ("a b=1", " ")):
            done = self.refused("-m", formula)
            _, shown, marker = done.stderr.splitlines()
            self.assertEqual((done.returncode, shown.strip()), (125, formula))
            self.assertEqual(shown[marker.index("^")], fault)

    def test_flags(self):
        for flags in (["-r", 0], ["-I", 0], ["-p", 0], ["-r", 2, "-I", 10], ["-r", "x"]):
            self.assert_one_error(self.refused(*flags), 125)
