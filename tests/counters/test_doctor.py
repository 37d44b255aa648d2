"""tare doctor and tare events say what tare stat then finds."""
import support

WAYS = [{}, {"user": True}, {"user": True, "confined": True}]


class Doctor(support.TestCase):
    def checks(self, **way):
        return {check["name"]: check for check in self.tare_json("doctor", **way)["checks"]}

    def test_it_agrees_with_stat_and_gives_fixes(self):
        for way in WAYS:
            with self.subTest(**way):
                checks = self.checks(**way)
                for name, event in (("pmu", "instructions"), ("kernel_mode", "migrations")):
                    done = self.tare("stat", "-o", "/dev/null", "-e", event, "--", "true", **way)
                    self.assertEqual(checks[name]["ok"], done.returncode == 0, done.stderr)
                for check in checks.values():
                    self.assertEqual(check["ok"], not check["fix"], check)

    def test_a_filter_is_named(self):
        checks = self.checks(user=True, confined=True)
        counted = self.tare("count", "-o", "/dev/null", "--", "true", user=True, confined=True)
        self.assertEqual(checks["translator"]["ok"], counted.returncode == 0, checks["translator"])
        self.assertIn("seccomp", checks["pmu"]["detail"])
        self.assertFalse(checks["seccomp"]["ok"] or checks["ptrace"]["ok"])
        self.assertIn(checks["seccomp"]["fix"], self.tare("doctor", confined=True).stdout)


class Events(support.TestCase):
    def events(self, *arguments, **way):
        return {event["name"]: event for event in self.tare_json("events", *arguments, **way)["events"]}

    def test_whatever_is_listed_can_be_counted(self):
        for way in WAYS:
            with self.subTest(**way):
                names = [name for name, event in self.events(**way).items() if event["kind"] != "metric"]
                self.assertIn("page_faults", names)
                output = f"{len(way)}.tare"
                self.tare("stat", "-o", output, "-e", ",".join(names), "--", "sleep", "0.01", **way)
                totals = self.tare_json("report", output)["totals"]
                for name in names:
                    # A short run may end before each has had its turn on a counter.
                    self.assertRegex(totals[name].get("missing", "ok"), "^ok|never got", name)

    def test_a_search_says_why_a_match_does_not_open(self):
        found = self.tare_json("events", "branch-misses", confined=True)
        self.assertEqual(found["events"], [])
        self.assertIn("seccomp", found["unavailable"][0]["missing"])

    def test_one_code_means_three_things(self):
        for model, name in (("sandy-bridge", "stalls_l1_miss"), ("haswell", "stalls_load"),
                            ("skl", "stalls_l3_miss")):
            events = self.events("--model", model, "stalls")
            self.assertEqual(events[name]["encoding"], "0x60006a3")
        self.assertNotIn("memory_stall_high", self.events("--model", "zen3"))

    def test_every_model_lists(self):
        for model in self.tare_json("events", "--models")["models"]:
            self.assertIn("instructions_per_cycle", self.events("--model", model["name"]))
        self.assertIn("0x4005", self.tare("events", "--model", "neoverse-v2").stdout)
        self.assert_one_error(self.tare("events", "--model", "skylak"), 2, "did you mean skylake")

    def test_vendors_names(self):
        found = self.events("--model", "skylake", "--all", "uops_issued.any")
        self.assertEqual(found["UOPS_ISSUED:ANY"]["encoding"], "0x10e")
