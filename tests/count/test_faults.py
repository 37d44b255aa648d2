import signal

import exact
import support

PASSES = 3000


class Faults(exact.CasesTest):
    source = "faults.c"

    def test_handler_sees_and_changes_the_programs_state(self):
        names = ("undefined", "load", "relative_store", "divide", "indirect_call", "indirect_jump")

        def check(counted):
            # Four instructions come before the one that faults, and two after.
            self.assertEqual([counted.instructions(name) for name in names], [6 * PASSES] * 6)

        self.case("skipped", calls=dict.fromkeys(names, PASSES), check=check,
                  modes=support.ENGINE_MODES)

    def test_the_same_far_from_the_code_cache(self):
        self.each_mode([support.build(self.source, "-no-pie"), "skipped"], modes=["", "hot=1"])

    def test_retried_instruction_counts_once(self):
        def check(counted):
            self.assertEqual(counted.instructions("relative_store"), 7 * PASSES)

        self.case("retried", calls={"relative_store": PASSES, "mend": PASSES // 2}, check=check,
                  modes=support.ENGINE_MODES)

    def test_memory_that_is_not_executable(self):
        self.case("not_executable", calls={"mend": 2})

    def test_stack_overflow_with_a_handler(self):
        self.case("stack_overflow", calls={"leaf": 20})

    def test_stack_overflow_without_a_spare_stack(self):
        self.case("fatal_stack_overflow", calls={"leaf": 10}, status=128 + signal.SIGSEGV)

    def test_fault_while_its_signal_is_blocked(self):
        self.case("fault_while_blocked", status=128 + signal.SIGILL,
                  check=lambda counted: self.assertEqual(counted.instructions("undefined"), 4))

    def test_backtrace_from_a_handler(self):
        self.case("backtrace_in_handler")
