"""tare count --repeatable gives one count, and leaves programs working."""
import os
import re
import shutil
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import support

FEW, MANY = ({f"FILLER_{i}": "x" * i for i in range(count)} for count in (5, 500))
SOURCES = {
    "random": ["getrandom", "urandom", "random", "auxv", "rdrand", "rdseed"],
    "layout": ["stack", "heap", "code", "mappings"],
    "clock": ["time", "cpu_time", "coarse", "rdtsc"],
    "all": ["pid", "children"],
}
ALWAYS_20_RUNS = {"getrandom", "stack", "coarse", "rdtsc", "pid"}


class Case(support.TestCase):
    def total(self, command, *flags, **options):
        done = self.tare("count", *flags, "-o", "/dev/null", "--", *command, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return re.search(r"ran exactly ([\d,]+) ", done.stderr)[1]

    def totals(self, command, *flags, runs, at_once=4):
        """In small and large environments, confined or not, with more runs than cores at once."""
        support.build(support.ROOT / "tests" / "support" / "confine.c")
        with ThreadPoolExecutor(at_once) as pool:
            return set(pool.map(
                lambda run: self.total(command, *flags, env=MANY if run % 2 else FEW,
                                       confined=run % 3 == 1), range(runs)))

    def output(self, case, *flags, program=None, **options):
        program = program or support.build("pinned.c")
        done = self.tare("count", *flags, "-o", "/dev/null", "--", program, case, **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class OneCount(Case):
    def test_each_source(self):
        program = support.build("varying.c")
        for source, cases in SOURCES.items():
            flag = f"--repeatable={source},layout,environment"
            for case in cases:
                with self.subTest(case):
                    if case in ("rdrand", "rdseed"):
                        support.need_cpu(case)
                    runs = 20 if support.FULL or case in ALWAYS_20_RUNS else 3
                    self.assertEqual(len(self.totals([program, case], flag, runs=runs)), 1)

    def test_only_what_is_asked_for_is_pinned(self):
        program = support.build("varying.c")
        for case, flags in {"getrandom": ["--repeatable=layout,clock,environment"],
                            "stack": ["--repeatable=random,clock,environment"],
                            "time": ["--repeatable=random,layout,environment"],
                            "pid": ["--repeatable"]}.items():
            with self.subTest(case):
                self.assertGreater(len(self.totals([program, case], *flags, runs=3)), 1)

    def real_program(self, *command, at_once=4):
        support.need(command[0])
        runs = 20 if support.FULL else 3
        self.assertEqual(len(self.totals(command, "--repeatable", runs=runs, at_once=at_once)), 1)

    def test_python(self):
        self.real_program("/usr/bin/python3", "-B", "-c", "print({str(i) for i in range(999)})")

    def test_perl(self):
        self.real_program("perl", "-e", "my %h = map { $_ => rand } 1..999; print %h")

    def test_lua(self):
        self.real_program("lua5.4", "-e", "t = {} for i = 1, 999 do t['k' .. i] = math.random() end")

    def test_sqlite(self):
        self.real_program("sqlite3", ":memory:", "select random() from generate_series(1, 99)")

    def test_gcc(self):
        """One at a time: runs that share a seed would compete for the same temporary names."""
        self.real_program("gcc", "-O2", "-S", support.PROGRAMS / "plugin.c", "-o", "/dev/null",
                          at_once=1)

    def test_rust(self):
        if not shutil.which("rustc"):
            self.skipTest("rustc is not installed")
        built = self.run_command(["rustc", "-O", support.PROGRAMS / "hash_map.rs"])
        if built.returncode:
            self.skipTest(f"rustc does not work here: {built.stderr}")
        self.real_program(self.dir / "hash_map")


class Random(Case):
    def test_seed(self):
        outputs = [self.output("random", "--repeatable", "--seed", seed) for seed in (1, 2, 1)]
        self.assertEqual(outputs[0], outputs[2])
        self.assertNotEqual(outputs[0], outputs[1])

    def test_each_child_has_a_stream_of_its_own(self):
        runs = [sorted(self.output("streams", "--repeatable=random").split()) for _ in range(3)]
        self.assertEqual(len(set(runs[0])), 9)
        self.assertEqual(runs[1:], [runs[0]] * 2)

    def test_inherited_device(self):
        outputs = set()
        for _ in range(2):
            with open("/dev/urandom", "rb") as device:
                outputs.add(self.tare("count", "--repeatable", "od", "-N16", stdin=device).stdout)
        self.assertEqual([len(output.split()) for output in outputs], [10])


class Layout(Case):
    def test_environment_and_path_move_nothing(self):
        far = self.dir / ("long" * 50)
        shutil.copy(support.build("pinned.c"), far)
        self.assertEqual(
            self.output("addresses", "--repeatable=layout", env=FEW),
            self.output("addresses", "--repeatable=layout", env=MANY, program=far, user=True,
                        confined=True))

    def test_program_larger_than_its_usual_room(self):
        source = self.dir / "large.c"
        source.write_text('#include <stdio.h>\nchar large[1500 << 20];\n'
                          'int main(void) { printf("%p", large); }\n')
        outputs = {self.output("", "--repeatable", program=support.build(source)) for _ in range(2)}
        self.assertEqual(len(outputs), 1)

    def test_sanitized_programs_run(self):
        for sanitizer in ("address", "thread"):
            with self.subTest(sanitizer):
                program = support.build("varying.c", f"-fsanitize={sanitizer}")
                if self.run_command([program, "steady"]).returncode:
                    self.skipTest(f"the {sanitizer} sanitizer does not run on this kernel")
                self.total([program, "steady"], "--repeatable", "--env=ASAN_OPTIONS=detect_leaks=0")


class Clock(Case):
    def test_waits_last_and_move_the_clock(self):
        self.assertEqual(self.output("waits", "--repeatable").split(), ["40"] * 7)

    def test_date(self):
        self.assertEqual(self.tare("count", "--repeatable", "date", "+%F %T").stdout,
                         "2026-01-01 00:00:00\n")
        self.assertAlmostEqual(int(self.tare("count", "date", "+%s").stdout), time.time(), delta=600)


class Environment(Case):
    def test_fixed_with_additions(self):
        done = self.tare("count", "--repeatable", "--env", "KEPT", "--env", "TZ=CET", "--env",
                         "ABSENT", "--env=NEW=a=b", "env", env={"KEPT": "1", "DROPPED": "1"})
        self.assertEqual(done.stdout.split(), ["PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8",
                                               "TZ=CET", "KEPT=1", "NEW=a=b"])

    def test_signals_are_reset(self):
        def disturb():
            signal.signal(signal.SIGUSR1, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGUSR1])
        command = ["sh", "-c", "kill -USR1 $$"]
        self.assertEqual(self.tare("count", *command, preexec_fn=disturb).returncode, 0)
        self.assertEqual(self.tare("count", "--repeatable", *command, preexec_fn=disturb).returncode,
                         128 + signal.SIGUSR1)


class Pid(Case):
    def test_signals_and_waits(self):
        self.assertEqual(self.output("ids", "--repeatable=all"),
                         self.output("ids", "--repeatable=all", user=True, confined=True))

    def test_shell(self):
        script = "sleep 30 & kill $!; wait $!; echo $? $$ $!; sh -c 'echo $PPID'"
        first, second = (self.tare("count", "--repeatable=all", "sh", "-c", script).stdout.split()
                         for _ in range(2))
        self.assertEqual(first, second)
        self.assertEqual((first[0], first[1]), ("143", first[3]))


class Isa(Case):
    HOSTS = sorted((support.ROOT / "tests" / "samples").glob("cpuid-*.txt"))

    def test_one_processor(self):
        support.need_cpu("avx2")
        for level, avx2 in ((2, 0), (3, 1)):
            self.assertEqual(self.output("processor", f"--isa=x86-64-v{level}"),
                             f"GenuineIntel avx2={avx2} aes=0 l1=32768 l3=8388608 hwcap2=0\n")

    def test_equal_counts_on_different_hosts(self):
        support.need_cpu("avx2")
        command = [support.build("pinned.c", "-fno-builtin", "-Wl,-z,lazy"), "strings"]
        self.assertEqual(len(self.HOSTS), 2)

        def totals(*flags, hosts):
            return {self.total(command, "--repeatable", *flags, env={"TARE_ENGINE_OPTIONS": host})
                    for host in hosts}
        recorded = [f"host={host}" for host in self.HOSTS]
        self.assertEqual(len(totals(hosts=recorded)), 2)
        for level in ("x86-64-v2", "x86-64-v3"):
            self.assertEqual(len(totals("--isa", level, hosts=[None, *recorded])), 1)

    def test_level_that_the_host_lacks(self):
        done = self.tare("count", "--isa", "x86-64-v4", "true",
                         env={"TARE_ENGINE_OPTIONS": f"host={self.HOSTS[0]}"})
        self.assert_one_error(done, 125, "lacks x86-64-v4", "--isa x86-64-v3")


class Summary(support.TestCase):
    def test_records_what_was_pinned(self):
        counted = self.count([support.build("varying.c"), "steady"], "--repeatable", "--seed=7")
        conditions = counted.report["conditions"]
        self.assertEqual((conditions["pinned"], conditions["seed"], conditions.get("unpinned")),
                         ("random, layout, clock, environment", "7", None))
        self.assertEqual(counted.report["warnings"], [])
        self.assertNotIn("pinned", self.count(["true"]).report["conditions"])

    def test_says_what_was_not(self):
        for case, name in (("lock", "threads"), ("pid", "pid"), ("children", "children")):
            counted = self.count([support.build("varying.c"), case], "--repeatable")
            self.assertRegex(counted.stderr, f"Used but not pinned: .*{name}")

    def test_help_warns_about_keys(self):
        self.assertRegex(self.tare("count", "--help").stdout, r"keys included,\s+become predictable")

    def test_bad_flags(self):
        for flags, words in {("--repeatable=random,time",): ["'time'", "clock"],
                             ("--repeatable=",): ["''"], ("--isa=v9",): ["x86-64-v2"],
                             ("--seed=1",): ["--repeatable"], ("--env==1",): ["NAME"],
                             ("--repeatable", "--step"): ["--step"]}.items():
            with self.subTest(flags):
                self.assert_one_error(self.tare("count", *flags, "true"), 125, *words)
                self.assertEqual(os.listdir(self.dir), [])
