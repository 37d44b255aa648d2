"""What the tests of exact counts share."""
import support

COUNTS = ("instructions", "loads", "stores", "branches", "conditional_branches", "rep_iterations")

# Enough passes for the translator to recompile a loop as hot code, and to run it so.
HOT = 5000


def totals(counted):
    return {name: counted.total(name) for name in COUNTS}


def by_function(counted):
    """Everything that the report says about each function, whatever their order."""
    return {function["id"]: function for function in counted.report["functions"]}


class TestCase(support.TestCase):
    def each_mode(self, command, check=None, modes=support.ENGINE_MODES, **options):
        """Counts the command in each of the translator's modes; it must behave as natively."""
        for mode in modes:
            with self.subTest(engine=mode):
                counted = self.count_like_native(command, engine=mode, **options)
                self.assertFalse(counted.report["partial"])
                if check:
                    check(counted)

    def assert_same_counts(self, counted, oracle):
        self.assertEqual(by_function(counted), by_function(oracle))
        self.assertEqual(totals(counted), totals(oracle))

    def assert_threads_add_up(self, counted):
        threads = counted.report["threads"]
        self.assertEqual(sum(thread["instructions"] for thread in threads), counted.total())


class CasesTest(TestCase):
    """For a C program made of cases (see tests/programs/cases.h)."""

    source = None

    def command(self, *arguments):
        return [support.build(self.source), *arguments]

    def case(self, *arguments, calls=None, check=None, modes=("", "baseline,hot=1"), **options):
        """The case behaves as natively, and calls the functions in `calls` exactly that often."""

        def check_all(counted):
            self.assertEqual({name: counted.calls(name) for name in calls or {}}, calls or {})
            if calls and "leaf" in calls:
                self.assertEqual(counted.instructions("leaf"), 2 * calls["leaf"])
            self.assert_threads_add_up(counted)
            if check:
                check(counted)

        self.each_mode(self.command(*arguments), check_all, modes, **options)
