"""The speed suite's programs give native output and exit status."""
import sys

import support

sys.path.insert(0, str(support.ROOT))
from bench import programs


class Workloads(support.TestCase):
    def test_each(self):
        programs.prepare(self.dir)
        for name, command in programs.speed_suite().items():
            with self.subTest(name):
                support.need(command[0])
                counted = self.count_like_native(command, user=True, confined=True)
                self.assertGreater(counted.total(), 100_000_000)
                self.assertEqual(counted.total(),
                                 sum(f["instructions"] for f in counted.report["functions"]))
                self.assertFalse(counted.report["partial"])
