"""tare count --stacks and --only, on programs whose stacks are known."""
import collections

import exact
import support

PASSES = 5000
MODES = support.ENGINE_MODES if support.FULL else ("", "hot=1", "cache=262144,hot=1")
TWO_CALLERS = {"two_callers;left;call_leaf": PASSES, "two_callers;right;call_leaf": 3 * PASSES}


def callers(function):
    return {caller["name"]: caller["calls"] for caller in function["callers"]}


def below(prefix, paths, times=1):
    return {f"{prefix};{path}": times * calls for path, calls in paths.items()}


def leaf_calls(stacks, top):
    """How often leaf was called on each path, from the frame `top` down."""
    found = collections.Counter()
    for frames, instructions in stacks.items():
        if frames[-1] == "leaf":
            found[";".join(frames[frames.index(top) if top in frames else 0:-1])] += instructions / 2
    return found


class TestCase(exact.TestCase):
    def stacks(self, counted):
        """The folded stacks, checked against the total and against every function's counts."""
        done = self.tare("report", counted.profile, "--format", "folded")
        self.assertEqual((done.returncode, done.stderr, counted.report["warnings"]), (0, "", []))
        stacks, own, inclusive = (collections.Counter() for _ in range(3))
        for line in done.stdout.splitlines():
            path, count = line.rsplit(" ", 1)
            frames = tuple(path.split(";"))
            stacks[frames] += int(count)
            own[frames[-1]] += int(count)
            inclusive.update(dict.fromkeys(frames, int(count)))
        self.assertEqual(sum(stacks.values()), counted.total())
        uses = collections.Counter(function["name"] for function in counted.report["functions"])
        for function in counted.report["functions"]:
            name = function["name"]
            if uses[name] == 1:
                self.assertEqual((name, function["instructions"], function["inclusive"]),
                                 (name, own[name], inclusive[name]))
        return stacks

    def each_count(self, command, *flags):
        for mode in MODES:
            yield mode, self.count_like_native(command, *flags, engine=mode)


class Stacks(TestCase):
    def case(self, name, expected, top=None, check=None):
        for mode, counted in self.each_count([support.build("stacks.c"), name], "--stacks"):
            with self.subTest(engine=mode):
                stacks = self.stacks(counted)
                self.assertEqual(dict(leaf_calls(stacks, top or name)), expected)
                self.assertEqual(sum(callers(counted.function("leaf")).values()),
                                 sum(expected.values()))
                if check:
                    check(counted, stacks)

    def test_one_function_under_two_callers(self):
        self.case("two_callers", TWO_CALLERS)

    def test_own_counts_are_those_of_a_plain_count(self):
        command = [support.build("loop.S", "-DN=10000")]
        counted = self.count(command, "--stacks", user=True, confined=True)
        self.assertEqual(counted.function("_start")["inclusive"], counted.total())
        self.assertRegex(counted.stderr, r"inclusive +instructions")
        plain = self.count(command, output="plain.tare")
        self.assertEqual(exact.totals(counted), exact.totals(plain))
        self.assertNotIn("inclusive", plain.function("_start"))

    def test_function_pointers(self):
        self.case("pointers",
                  {"pointers;left;call_leaf": PASSES, "pointers;right;call_leaf": 3 * PASSES},
                  check=lambda counted, _: self.assertEqual(callers(counted.function("left")),
                                                            {"pointers": PASSES}))

    def test_recursion(self):
        def check(counted, _):
            self.assertEqual(counted.function("descend")["inclusive"],
                             counted.instructions("descend") + counted.instructions("leaf"))
            self.assertEqual(callers(counted.function("descend")),
                             {"recursion": PASSES, "descend": 2 * PASSES})

        self.case("recursion", {"recursion" + ";descend" * n: PASSES for n in (1, 2, 3)},
                  check=check)

    def test_very_deep_recursion(self):
        depth = 1_000_000 if support.FULL else 100_000
        counted = self.count_like_native([support.build("stacks.c"), "deep", depth], "--stacks")
        self.assertLess(max(map(len, self.stacks(counted))), 1100)
        self.assertEqual(counted.function("descend")["inclusive"],
                         counted.instructions("descend") + 2 * depth)

    def test_mutual_recursion(self):
        self.case("mutual", {"mutual;ping;pong;ping;pong;ping": PASSES})

    def test_tail_calls(self):
        self.case("tail_calls", {"tail_calls;hop;skip": PASSES, "tail_calls": PASSES})

    def test_stubs_are_leaves(self):
        counted = self.count_like_native([support.build("stacks.c", "-Wl,-z,lazy"), "library"],
                                         "--stacks")
        stacks = self.stacks(counted)
        self.assertEqual([s for s in stacks if any(f.endswith(("@plt", "[plt]")) for f in s[:-1])], [])
        self.assertEqual(callers(counted.function("getppid")), {"library": PASSES})
        self.assertEqual(callers(counted.function("getppid@plt")), {"library": PASSES})
        (path, calls), = leaf_calls(stacks, "library").items()
        self.assertRegex(path, "^library;qsort;.*;compare$")
        self.assertEqual(calls, PASSES)

    def test_longjmp(self):
        self.case("long_jumps", {"long_jumps;run_up;leap": PASSES, "long_jumps": PASSES})

    def test_exceptions(self):
        for mode, counted in self.each_count([support.build("exceptions.cpp")], "--stacks"):
            with self.subTest(engine=mode):
                stacks = self.stacks(counted)
                self.assertEqual(len([s for s in stacks if s[-1] == "main"]), 1)
                self.assertEqual([s[-2] for s in stacks if s[-1] == "shop::price(int)"], ["main"])
                self.assertEqual(callers(counted.function("shop::price(int)")), {"main": 4000})
                self.assertEqual(callers(counted.function("__cxa_end_catch")), {"main": 2000})

    def test_signal_handlers_on_any_stack(self):
        for name in ("signals", "low_signal_stack", "high_signal_stack"):
            with self.subTest(name):
                paths = {"signals;trap;handler": PASSES, "signals": PASSES}
                self.case(name, paths if name == "signals" else below(name, paths))

    def test_longjmp_from_a_handler(self):
        name = "jumps_from_handler"
        for mode, counted in self.each_count([support.build("stacks.c"), name], "--stacks"):
            with self.subTest(engine=mode):
                paths = leaf_calls(self.stacks(counted), name)
                self.assertEqual(paths.pop(name), PASSES)
                self.assertEqual([(p.split(";")[-1], n) for p, n in paths.items()],
                                 [("handler", PASSES)])

    def test_signals_at_any_instruction(self):
        self.case("timer", below("timer", TWO_CALLERS, 200))

    def test_threads(self):
        self.case("threads", below("worker", TWO_CALLERS, 2), top="worker")

    def test_fork(self):
        self.case("forks", {"forks;left;call_leaf": 1, **below("forks", TWO_CALLERS, 2)})

    def test_exec(self):
        self.case("execs", {"main;execs;left;call_leaf": 1, **below("main", TWO_CALLERS)}, top="main")

    def test_real_program_with_and_without_symbols(self):
        support.need("lua5.4")
        script = "for i = 1, 3000 do pcall(error, ('x'):rep(i % 50):upper()) end"
        for mode, counted in self.each_count(["lua5.4", "-e", script], "--stacks"):
            with self.subTest(engine=mode):
                self.assertLess(max(map(len, self.stacks(counted))), 100)


class Only(TestCase):
    def case(self, name, only, leaves):
        """--only counts what --stacks calls the function's inclusive instructions."""
        command = [support.build("stacks.c"), name]
        inclusive = self.count(command, "--stacks").function(only)["inclusive"]
        for mode, counted in self.each_count(command, "--only", only):
            with self.subTest(only=only, engine=mode):
                self.assertEqual((counted.total(), counted.calls("leaf")), (inclusive, leaves))
                self.assertEqual(counted.functions("main"), [])
                self.assert_threads_add_up(counted)
        counted = self.count(command, "--only", only, "--stacks")
        self.assertEqual({frames[0] for frames in self.stacks(counted)}, {only})
        self.assertEqual(counted.report["only"], only)
        self.assertIn(f"{inclusive:,} instructions inside {only}", counted.stderr)

    def test_callees_count_only_when_called_from_inside(self):
        self.case("two_callers", "left", PASSES)
        self.case("pointers", "right", 3 * PASSES)

    def test_recursion(self):
        self.case("recursion", "descend", 3 * PASSES)
        self.case("mutual", "pong", PASSES)

    def test_entered_and_left_by_tail_calls(self):
        self.case("tail_calls", "skip", PASSES)

    def test_left_by_longjmp(self):
        self.case("long_jumps", "run_up", PASSES)

    def test_signals(self):
        self.case("signals", "handler", PASSES)
        self.case("high_signal_stack", "trap", PASSES)

    def test_threads_and_processes(self):
        self.case("threads", "left", 2 * PASSES)
        self.case("forks", "right", 6 * PASSES)

    def test_every_spelling_of_a_cpp_function_that_throws(self):
        for name in ("shop::price", "shop::price(int)", "_ZN4shop5priceEi"):
            with self.subTest(name):
                counted = self.count_like_native([support.build("exceptions.cpp")], "--only", name)
                self.assertEqual(counted.calls("shop::price(int)"), 4000)
                self.assertEqual(counted.functions("main") + counted.functions("__cxa_end_catch"), [])

    def test_function_in_a_library(self):
        counted = self.count_like_native([support.build("stacks.c"), "library"], "--only", "getppid")
        self.assertEqual([(f["name"], f["calls"]) for f in counted.report["functions"]],
                         [("getppid", PASSES)])

    def test_says_why_nothing_was_counted(self):
        command = [support.build("stacks.c"), "two_callers"]
        for name, words in {"two_calers": "nearest names: two_callers", "ping": "never ran"}.items():
            with self.subTest(name):
                counted = self.count_like_native(command, "--only", name)
                self.assertEqual(counted.total(), 0)
                self.assertIn(words, counted.stderr)

    def test_refusals(self):
        for flags in (["--stacks", "--step"], ["--only", "main", "--step"], ["--only", ""]):
            self.assert_one_error(self.tare("count", *flags, "--", "true"), 125, flags[0])
