"""tare calibrate on this machine. The rig tries it on a PMU, and unit/calibration the fit."""
import support


class Calibrate(support.TestCase):
    def test_what_works_as_an_ordinary_user(self):
        result = self.tare_json("calibrate", user=True)
        checks = {check["name"]: check for check in result["checks"]}
        for name in ("translator", "single_stepping", "page_faults"):
            self.assertTrue(checks[name]["ok"], checks[name])
        for counter in result["counters"]:
            self.assertTrue(counter.get("missing") or len(counter["runs"]) == 15, counter)

    def test_refused_counters_are_missing_with_the_reason(self):
        done = self.tare("calibrate", user=True, confined=True)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertIn("No hardware counter works here", done.stdout)
        self.assertRegex(done.stdout, "translated .* agrees")
        self.assertRegex(done.stdout, "single-stepped .* missing")

    def test_program_gets_its_input_twice_and_is_shown_once(self):
        done = self.tare("calibrate", "--", "grep", "needle", input="needle\n")
        self.assertEqual((done.returncode, done.stderr), (0, "needle\n"))
        self.assertRegex(done.stdout, "^grep needle ran exactly [0-9,]+ instructions")
        self.assertNotIn("status", done.stdout)

    def test_missing_program(self):
        self.assert_one_error(self.tare("calibrate", "--", "./absent"), 2, "not found")
