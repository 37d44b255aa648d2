import json
import re
import signal
from pathlib import Path

import support
from rig import debian

HARDWARE, CACHE, RAW = 0, 3, 4
INSTRUCTIONS, BRANCHES, READS, WRITES = 1, 4, 0, 0x100
# What 100,000 passes of known_loop.h add.
ADDED = {"instructions": 900_000, "branches": 200_000, "conditional_branches": 100_000,
         "loads": 400_000, "stores": 300_000}
# These cases of tests/pmu/interface.c need software events, which only the kernel has.
MIXED = ("hardware_leads_software", "software_leads_hardware")
FLAGS = (["--stacks"], ["--only", "main"], ["--repeatable"])


def interface():
    return support.build(support.ROOT / "tests/pmu/interface.c", f"-I{support.ROOT}/src")


class TestCase(support.TestCase):
    def passes(self, command, *flags, **options):
        """Counts a program that checks itself, and returns its output."""
        counted = self.count(command, *flags, **options)
        self.assertEqual(counted.returncode, 0, counted.stdout + counted.stderr)
        return counted.stdout


class Interface(TestCase):
    def cases(self):
        names = re.findall(r"^    CASE\((\w+)\)", (support.ROOT / "tests/pmu/interface.c").read_text(),
                           re.M)
        self.assertIn("errors", names)
        return [name for name in names if name not in MIXED]

    def need_software_events(self):
        probe = self.run_command([support.build("virtual_pmu.c"), "per_pass", 1, 2])
        if probe.stdout.startswith("errno"):
            self.skipTest(f"the kernel refuses software events: {probe.stdout.strip()}")

    def test_in_each_mode(self):
        for mode in support.ENGINE_MODES:
            with self.subTest(engine=mode):
                self.passes([interface(), *self.cases()], engine=mode)

    def test_with_each_flag(self):
        for flags in FLAGS:
            with self.subTest(flags=flags):
                self.passes([interface(), *self.cases()], *flags)

    def test_as_a_user_in_a_container(self):
        self.passes([interface(), *self.cases()], user=True, confined=True)

    def test_groups_with_software_events(self):
        self.need_software_events()
        self.passes([interface(), *MIXED])

    def test_the_kernel_gives_the_same_errors(self):
        self.need_software_events()
        self.count_like_native([interface(), "software_errors"])


class Exactness(TestCase):
    def case(self, *arguments):
        return [support.build("virtual_pmu.c"), *arguments]

    def assert_counts(self, name, event_type, config, *flags, **options):
        output = self.passes(self.case("per_pass", event_type, config), *flags, **options)
        self.assertEqual(output, f"{ADDED[name]} {ADDED[name]}\n", "by read and by rdpmc")

    def test_generic_events(self):
        events = {"instructions": (HARDWARE, INSTRUCTIONS), "branches": (HARDWARE, BRANCHES),
                  "loads": (CACHE, READS), "stores": (CACHE, WRITES)}
        for name, event in events.items():
            for mode in support.ENGINE_MODES:
                with self.subTest(name, engine=mode):
                    self.assert_counts(name, *event, engine=mode)
            with self.subTest(name, flag="--stacks"):
                self.assert_counts(name, *event, "--stacks", user=True, confined=True)

    def test_raw_codes(self):
        processor = Path("/proc/cpuinfo").read_text()
        amd = "AuthenticAMD" in processor
        if not amd and "GenuineIntel" not in processor:
            self.skipTest("tare knows no raw codes for this vendor")
        self.assert_counts("instructions", RAW, 0xC0)
        self.assert_counts("instructions", RAW, 0x5100C0)  # as libpfm4 spells it
        self.assert_counts("branches", RAW, 0xC2 if amd else 0xC4)
        if amd and int(re.search(r"cpu family\s*: (\d+)", processor)[1]) in (0x17, 0x19):
            self.assert_counts("conditional_branches", RAW, 0xD1)

    def test_four_threads_under_timer_signals(self):
        command = self.case("threads_under_signals")
        for mode in support.ENGINE_MODES:
            with self.subTest(engine=mode):
                self.passes(command, engine=mode)
        self.passes(command, "--stacks")
        self.passes(command, user=True, confined=True)

    def test_children_and_running_threads(self):
        for mode in ("", "baseline,hot=1"):
            self.passes(self.case("inherited"), engine=mode)

    def test_a_mapping_keeps_its_counter(self):
        self.passes(self.case("page_alone"))

    def test_limits(self):
        self.passes(self.case("limits"))

    def test_other_events_fail_as_natively(self):
        self.count_like_native(self.case("inexact"))
        refused = self.count_like_native(self.case("inexact"), user=True, confined=True)
        self.assertEqual(set(refused.stdout.splitlines()), {"errno 1"})

    def test_rdpmc_without_a_counter_faults(self):
        self.count_like_native(self.case("rdpmc_without_counter"), status=128 + signal.SIGSEGV)

    def test_turned_off(self):
        counted = self.count_like_native(self.case("per_pass", HARDWARE, INSTRUCTIONS),
                                         "--no-virtual-pmu", confined=True)
        self.assertEqual(counted.stdout, "errno 1\n")

    def test_the_profile_is_as_exact_with_counters_open(self):
        counted = self.count(self.case("per_pass", HARDWARE, INSTRUCTIONS), engine="hot=1")
        self.assertEqual(counted.calls("around"), 6)
        self.assertAlmostEqual(counted.instructions("around"), 6 * ADDED["instructions"], delta=300)


class Libraries(TestCase):
    def program(self):
        if not Path("/usr/include/papi.h").exists():
            self.skipTest("libpapi-dev is not installed: run ./dev deps")
        return support.build("counter_libraries.c", "-lpapi", "-lpfm")

    def papi(self):
        if self.passes([self.program(), "papi_knows"]) != "yes\n":
            self.skipTest("this PAPI has no presets for this processor")
        return [self.program(), "papi"]

    def test_papi(self):
        for options in ({}, {"user": True, "confined": True}):
            self.assertEqual(int(self.passes([*self.papi(), "PAPI_TOT_INS"], **options)),
                             ADDED["instructions"])
        self.assertEqual(self.passes([*self.papi(), "PAPI_TOT_CYC"], confined=True),
                         "no such event\n")

    def test_papi_where_perf_events_are_forbidden(self):
        """The setting is 3 only in a mount namespace of the test's own."""
        setting = "/proc/sys/kernel/perf_event_paranoid"
        (self.dir / "level").write_text("3\n")
        support.need("unshare", "mount")
        forbidden = ["unshare", "-rm", "sh", "-c", f'mount --bind level {setting} && exec "$@"', "-"]
        if self.run_command([*forbidden, "true"]).returncode != 0:
            self.skipTest("no mount namespace can be made here")

        def output(*command):
            return self.run_command([*forbidden, support.TARE, "count", *command]).stdout

        papi = [*self.papi(), "PAPI_TOT_INS"]
        self.assertEqual(output("--", *papi), f"{ADDED['instructions']}\n")
        self.assertIn("paranoid=3", output("--no-virtual-pmu", "--", *papi))
        self.assertEqual(output("--", "cat", setting), "3\n")

    def test_libpfm4(self):
        for event, name in {"INSTRUCTIONS": "instructions", "perf::BRANCHES": "branches",
                            "L1-DCACHE-LOADS": "loads"}.items():
            output = self.passes([self.program(), "libpfm", event], user=True, confined=True)
            self.assertEqual(int(output), ADDED[name])

    @support.slow
    def test_google_benchmark(self):
        support.need("apt-get", "cmake", "ninja", "g++")
        try:
            source = debian.source("benchmark")
        except debian.Unavailable as reason:
            self.skipTest(str(reason))
        built = source / "with-libpfm"
        for command in (["cmake", "-G", "Ninja", "-S", source, "-B", built, "-DCMAKE_CXX_FLAGS=-O1",
                         "-DBENCHMARK_ENABLE_LIBPFM=ON", "-DBENCHMARK_ENABLE_TESTING=OFF"],
                        ["cmake", "--build", built, "-j2", "--target", "benchmark"]):
            done = self.run_command(command, timeout=900)
            self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        program = support.build("google_benchmark.cpp", f"-I{source}/include",
                                built / "src/libbenchmark.a", "-lpfm")
        output = self.passes([program, "--benchmark_perf_counters=INSTRUCTIONS,BRANCHES",
                              "--benchmark_format=json"], user=True, confined=True)
        _, once, twice = json.loads(output)["benchmarks"]
        for name in ("instructions", "branches"):
            self.assertEqual(twice[name.upper()] - once[name.upper()], ADDED[name] / 100)
