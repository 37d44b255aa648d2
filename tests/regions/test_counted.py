"""libtare under tare count, where the virtual PMU makes its regions exact."""
import platform
import resource
import signal

import libtare
import support

LOOP = 2001  # instructions


def with_descriptors(count):
    return {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (count, count))}


class Counted(libtare.TestCase):
    def setUp(self):
        super().setUp()
        if platform.machine() != "x86_64":
            self.skipTest("the translator is for x86-64")
        self.unsanitized()

    def case(self, *arguments):
        return [libtare.build("counted_regions.c"), *arguments]

    def assert_each_pass(self, region, name, value):
        counter = region["counters"][name]
        self.assertEqual([counter.get(key) for key in ("source", "min", "max", "sum")],
                         ["exact", value, value, value * region["passes"]], (region["name"], name))

    def assert_exact(self, counted, rounds):
        regions = libtare.by_name(counted.report)
        for name, passes, length in (("empty", 2, 0), ("loop", 1, LOOP), ("parent", 1, 2 * LOOP)):
            self.assertEqual(regions[name]["passes"], passes * rounds)
            self.assert_each_pass(regions[name], "instructions", length)
            self.assert_each_pass(regions[name], "loads", 0)
            self.assert_each_pass(regions[name], "stores", 0)

    def test_in_each_mode(self):
        for mode in support.ENGINE_MODES:
            with self.subTest(engine=mode):
                self.assert_exact(self.count(self.case("threads"), engine=mode), 40)

    def test_with_flags_and_in_a_container(self):
        for flags in ([], ["--stacks"], ["--repeatable"]):
            with self.subTest(flags=flags):
                counted = self.count(self.case("nested"), *flags, user=True, confined=True)
                self.assert_exact(counted, 10)
                self.assertEqual(counted.report["warnings"], [])

    def test_markers_called_from_c(self):
        for static in (False, True):
            program = libtare.build("counted_regions.c", static=static)
            events = "instructions,branches,loads,stores,cycles,major-faults"
            for chosen in (None, events):
                with self.subTest(static=static, events=chosen):
                    regions = libtare.by_name(
                        self.count([program, "in_c"], env={"TARE_EVENTS": chosen}).report)
                    for name, value in (("instructions", 9001), ("loads", 4000), ("stores", 3000)):
                        self.assert_each_pass(regions["empty"], name, 0)
                        self.assert_each_pass(regions["loop"], name, value)

    def test_processes_are_merged_in_few_descriptors(self):
        counted = self.count(self.case("children"), **with_descriptors(48))
        self.assert_exact(counted, 610)
        self.assertFalse(counted.report["partial"])

    def test_too_many_at_once_are_named(self):
        counted = self.count(self.case("crowd"), **with_descriptors(64))
        self.assert_exact(counted, 320)
        self.assertTrue(counted.report["partial"])
        self.assertIn("the regions of 8 processes are left out", counted.stderr)

    def test_killed(self):
        counted = self.count(self.case("killed"))
        self.assertEqual(counted.returncode, 128 + signal.SIGKILL)
        self.assert_exact(counted, 10)

    def test_summary_and_report(self):
        counted = self.count(self.case("nested"))
        for text in (counted.stderr, self.tare("report", counted.profile).stdout):
            self.assertIn("parent: 10 passes", text)
            self.assertIn("every pass has 4,002", text)

    def test_without_the_virtual_pmu(self):
        counted = self.count(self.case("nested"), "--no-virtual-pmu", confined=True)
        loop = libtare.by_name(counted.report)["loop"]
        self.assertEqual(loop["passes"], 10)
        self.assertIn("missing", loop["counters"]["instructions"])

    def test_diff_and_gate(self):
        self.count(self.case("nested", 1000), output="old.tare")
        self.count(self.case("nested", 1001), output="new.tare")
        self.assertIn("2,003", self.tare("diff", "old.tare", "new.tare").stdout)
        for limit, status in (("loop=1", 1), ("loop=2", 0), ("parent=0.09%", 1), ("empty=0", 0)):
            done = self.tare("diff", "old.tare", "new.tare", "--fail-above", limit)
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
