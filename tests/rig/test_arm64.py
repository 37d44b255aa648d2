"""tare on arm64, against a real kernel and its PMU driver, as root and as an ordinary user."""
import json
import unittest

import debian
import machine
import stepping
import support

PROGRAMS = sorted(path.stem for path in (support.ROOT / "tests" / "pmu").glob("*.c"))
USERS = ("root", "nobody")
REPORT = "2>errors && tare report --format json || cat errors"
CALIBRATE = "tare calibrate --format json -- true"
ON_CYCLES = f"tare sample -- sampled both 5 {REPORT}"
BY_PTRACE = f"tare sample -e ptrace -- sampled both 10 {REPORT}"
UNDISTURBED = "tare sample -e ptrace -- undisturbed"
COUNT = "tare count -- true"
SKIPPED = 77


class Arm64(stepping.Tests, unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        support.need(*machine.TOOLS)
        try:
            sysroot = debian.sysroot()
        except debian.Unavailable as cause:
            raise unittest.SkipTest(str(cause)) from None
        build = machine.cross_build(sysroot, support.TARE.parents[1] / "rig")
        programs = [build / "bin" / "tare", *(build / "tests" / f"pmu_{n}" for n in PROGRAMS)]
        programs += [support.build(source, compiler="aarch64-linux-gnu-gcc")
                     for source in ("sampled.c", "undisturbed.c")]
        jobs = [(user, command) for user in USERS
                for command in [*(f"pmu_{name}" for name in PROGRAMS), CALIBRATE]]
        jobs += [("nobody", command) for command in (ON_CYCLES, BY_PTRACE, UNDISTURBED, COUNT)]
        programs += stepping.programs()
        jobs += [("nobody", command) for command in stepping.JOBS]
        cls.outcomes = machine.run(sysroot, programs, jobs)

    def json(self, user, command):
        outcome = self.outcomes[user, command]
        self.assertTrue(outcome.output.startswith("{"), outcome.output)
        return json.loads(outcome.output)

    def test_self_checking_programs(self):
        for name in PROGRAMS:
            outcomes = {user: self.outcomes[user, f"pmu_{name}"] for user in USERS}
            for user, outcome in outcomes.items():
                with self.subTest(program=name, user=user):
                    if outcome.status == SKIPPED:
                        self.skipTest(outcome.output.strip())
                    self.assertEqual(outcome.status, 0, outcome.output)
            self.assertNotEqual({o.status for o in outcomes.values()}, {SKIPPED}, outcomes)

    def test_calibration_says_exact(self):
        for user in USERS:
            result = self.json(user, CALIBRATE)
            counter = result["counters"][0]
            self.assertEqual((counter["name"], counter["verdict"]), ("instructions", "exact"), counter)
            self.assertGreater(max(run["interrupts"] for run in counter["runs"]), 5)
            self.assertEqual(result["program"]["totals"]["instructions"]["pmu"]["source"], "pmu")

    def test_sampling(self):
        for command, event in ((ON_CYCLES, "cycles"), (BY_PTRACE, "ptrace")):
            report = self.json("nobody", command)
            self.assertEqual(report["conditions"]["sampled_on"], event)
            self.assertEqual(report["functions"][0]["name"], "heavy")
            self.assertAlmostEqual(report["functions"][0]["share"]["value"], 0.75, delta=0.15)

    def test_ptrace_spoils_no_system_call(self):
        outcome = self.outcomes["nobody", UNDISTURBED]
        self.assertEqual(outcome.status, 0, outcome.output)

    def test_count_points_elsewhere(self):
        outcome = self.outcomes["nobody", COUNT]
        self.assertEqual(outcome.status, 125)
        self.assertIn("--step", outcome.output)
        self.assertIn("tare stat", outcome.output)
