"""Runs one test file: python3 -m support FILE [unittest's arguments, such as -k PATTERN]."""
import importlib
import sys
import unittest
from pathlib import Path

ALL_SKIPPED = 77

path = Path(sys.argv[1]).resolve()
sys.path.insert(0, str(path.parent))
module = importlib.import_module(path.stem)
result = unittest.main(module, argv=sys.argv[1:], exit=False, verbosity=2).result
for test, reason in result.skipped:
    print(f"SKIPPED {path.parent.name}/{test.id()}: {reason}")
if not result.wasSuccessful():
    sys.exit(1)
if result.testsRun == 0 and not result.skipped:
    sys.exit(f"{path} has no tests")
whole_skips = [test for test, _ in result.skipped if not hasattr(test, "test_case")]
sys.exit(ALL_SKIPPED if len(whole_skips) >= result.testsRun else 0)
