"""CPython's own tests pass and fail under tare just as they do natively."""
from pathlib import Path
from xml.etree import ElementTree

import support

PYTHON = "/usr/bin/python3"


@support.slow
class CPython(support.TestCase):
    def outcomes(self, name):
        path = Path(self.dir, name)
        self.assertTrue(path.exists(), "the suite did not finish")
        cases = ElementTree.parse(path).iter("testcase")
        kinds = ("skipped", "failure", "error")
        return {(case.get("name"), next((k for k in kinds if case.find(k) is not None), "passed"))
                for case in cases}

    def compare(self, suite):
        if self.run_command([PYTHON, "-c", f"import test.{suite}"]).returncode != 0:
            self.skipTest("CPython's tests are not installed: run ./dev deps")
        command = [PYTHON, "-m", "test", suite, "--junit-xml"]
        self.run_command([*command, self.dir / "native.xml"], timeout=900)
        self.count([*command, self.dir / "counted.xml"], timeout=900)
        native, counted = self.outcomes("native.xml"), self.outcomes("counted.xml")
        self.assertGreater(len(native), 10)
        self.assertEqual(counted, native)

    def test_signal(self):
        self.compare("test_signal")

    def test_threading(self):
        self.compare("test_threading")

    def test_subprocess(self):
        self.compare("test_subprocess")

    def test_os(self):
        self.compare("test_os")

    def test_mmap(self):
        self.compare("test_mmap")
