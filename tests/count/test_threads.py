import signal

import exact
import support


class Threads(exact.CasesTest):
    source = "threads.c"

    def test_each_thread_has_its_own_total(self):
        def check(counted):
            main, *workers = sorted(thread["instructions"] for thread in counted.report["threads"])
            self.assertEqual(len(workers), 4)
            # Worker n makes n times as many passes, of at least four instructions each.
            for n, instructions in enumerate(workers, 1):
                self.assertAlmostEqual(instructions / workers[0], n, delta=0.01)
            self.assertGreater(workers[0], 4_000_000)
            self.assertLess(main, 1_000_000)

        self.case("parallel", 1_000_000, calls={"leaf": 10_000_000}, check=check,
                  modes=support.ENGINE_MODES)

    def test_many_short_threads(self):
        self.case("many_short", 2000, calls={"leaf": 20000},
                  check=lambda counted: self.assertEqual(len(counted.report["threads"]), 2001))

    def test_threads_alive_at_exit(self):
        self.case("alive_at_exit", calls={"leaf": 10000})

    def test_first_thread_ends_first(self):
        self.case("first_thread_ends_first", calls={"leaf": 5000})

    def test_threads_that_spin_on_each_other(self):
        self.case("spinning", calls={"leaf": 20}, modes=support.ENGINE_MODES)

    def test_cancellation(self):
        self.case("cancellation", calls={"leaf": 10000, "clean_up": 2})

    def test_robust_mutex(self):
        self.case("robust_mutex")

    def test_crash_in_a_thread(self):
        self.case("crash_in_thread", calls={"leaf": 5000}, status=128 + signal.SIGILL)

    def test_musl_threads(self):
        program = support.build(self.source, compiler="musl-gcc")
        counted = self.count_like_native([program, "many_short", 100])
        self.assertEqual(counted.calls("leaf"), 1000)
