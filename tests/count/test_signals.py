import re

import exact
import support


def said(counted, word):
    """A number that the program wrote to standard error."""
    return int(re.search(rf"^{word} (\d+)$", counted.stderr, re.MULTILINE)[1])


class Signals(exact.CasesTest):
    source = "signals.c"

    def test_leaf_under_a_5_khz_timer(self):
        def check(counted):
            self.assertGreater(said(counted, "ticks"), 0)
            self.assertEqual(counted.calls("count_signal"), said(counted, "ticks"))

        self.case("leaf_under_timer", calls={"leaf": 100_000_000}, check=check,
                  modes=["", "baseline"])

    def test_timer_ends_a_tight_loop(self):
        def check(counted):
            self.assertEqual(counted.instructions("spin"), said(counted, "instructions"))

        self.case("tight_loop", calls={"spin": 50}, check=check, modes=support.ENGINE_MODES)

    def test_siglongjmp(self):
        self.case("long_jump", calls={"leaf": 50})

    def test_masks(self):
        self.case("masks", calls={"count_signal": 3})

    def test_queued_signals_keep_their_order(self):
        self.case("queued")

    def test_restart_and_eintr(self):
        self.case("interrupted_calls")

    def test_signal_just_before_a_blocking_call(self):
        self.case("signal_before_blocking", calls={"wake_reader": 5000})

    def test_sigaltstack(self):
        self.case("alternate_stack")

    def test_breakpoints(self):
        self.case("breakpoints", calls={"count_signal": 3000})

    def test_bad_arguments_give_the_kernels_errors(self):
        self.case("bad_arguments")
