"""The cache model's run: it finds known traffic, and programs behave in it as they do natively."""
import shlex

import support

BYTES = 8 << 20
ENV = {"XDG_CACHE_HOME": support.scratch() / "cache"}

# What each function reads and writes, in arrays of BYTES.
KNOWN = {
    "sum": (1, 0), "fill": (1, 1), "triad": (3, 1), "scattered": (1, 0), "cached": (0, 0),
    "non_temporal": (0, 1), "prefetched": (1, 0), "string_copy": (1, 1),
    "string_fill_downwards": (0, 1), "awkward_registers": (1, 0), "in_threads": (2, 0),
    "in_child": (1, 0),
}


class Model(support.TestCase):
    def modelled(self, command, engine="", status=0, **options):
        done = self.tare("memory", "--model", "-o", "m.tare", "--", *command,
                         **{"env": {**ENV, "TARE_ENGINE_OPTIONS": engine}, **options})
        self.assertEqual(done.returncode, status, done.stderr)
        return self.tare_json("report", "m.tare")

    def warnings(self, report, words):
        return [warning for warning in report["warnings"] if words in warning]

    def test_known_traffic(self):
        known = KNOWN | ({"gathered": (1, 0)} if "avx2" in support.cpu_flags() else {})
        for engine in ("", "hot=never", "cache=262144,hot=1"):
            report = self.modelled([support.build("traffic.c")], engine)
            functions = {function["name"]: function for function in report["functions"]}
            for name, arrays in known.items():
                for way, expected in zip(("read", "write"), arrays):
                    with self.subTest(engine=engine, function=name, way=way):
                        self.assertAlmostEqual(functions[name][f"memory_{way}_bytes"] / BYTES,
                                               expected, delta=0.02)
            self.assertAlmostEqual(report["totals"]["footprint_bytes"]["value"] / BYTES,
                                   15 + ("gathered" in known), delta=0.3)

    def assert_both_runs_print_the_same(self, command, engine):
        output = self.dir / "both.txt"
        output.unlink(missing_ok=True)
        self.modelled(["sh", "-c", f"{shlex.join(map(str, command))} >>both.txt"], engine)
        self.assertEqual(output.read_text(), 2 * self.run_command(command).stdout)

    def test_a_real_program_behaves_the_same(self):
        script = "import zlib; print(zlib.crc32(repr({i: i * i for i in range(9999)}).encode()))"
        for engine in ("", "baseline,hot=1"):
            with self.subTest(engine=engine):
                self.assert_both_runs_print_the_same(["/usr/bin/python3", "-c", script], engine)

    def test_faults_and_signals_find_the_programs_own_state(self):
        for source, case in (("faults.c", "skipped"), ("faults.c", "retried"),
                             ("signals.c", "tight_loop"), ("signals.c", "long_jump")):
            with self.subTest(case=case):
                self.assert_both_runs_print_the_same([support.build(source), case], "hot=1")

    def test_runs_that_differ_are_reported(self):
        spin = "i=0; while [ $i -lt 100000 ]; do i=$((i+1)); done"
        same = self.modelled(["sh", "-c", spin])
        self.assertEqual(self.warnings(same, "different work"), [])
        once = self.modelled(["sh", "-c", f"[ -e done ] || {{ {spin}; : >done; }}"])
        self.assertTrue(self.warnings(once, "does not fit"), once["warnings"])
        failing = self.modelled(["mkdir", "new"], status=1)
        self.assertTrue(self.warnings(failing, "second with 1"), failing["warnings"])

    def test_a_short_run_has_traffic_but_no_fraction(self):
        totals = self.modelled(["true"])["totals"]
        self.assertIn("too short", totals["memory_stall"]["missing"])
        self.assertGreater(totals["memory_read_bytes"]["value"], 0)
