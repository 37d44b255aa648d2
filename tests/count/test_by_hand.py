"""Counts of assembly programs, derived by hand from their source, for n passes of their loops."""
import signal

import exact
import support


class ByHand(exact.TestCase):
    def expect(self, source, expected, *flags, status=0):
        """expected(n) gives totals, and `functions`: a name's (calls, instructions)."""

        def check(counted, n):
            want = dict(expected(n))
            for name, pair in want.pop("functions", {}).items():
                self.assertEqual((counted.calls(name), counted.instructions(name)), pair, name)
            self.assertEqual({name: counted.total(name) for name in want}, want)
            self.assertEqual(counted.report["totals"]["instructions"]["source"], "exact")
            self.assert_threads_add_up(counted)

        short = support.build(source, "-DN=10", *flags)
        with self.subTest("step"):
            check(self.count_like_native([short], "--step", status=status), 10)
        self.each_mode([short], lambda counted: check(counted, 10), ["", "hot=1"], status=status)
        long = support.build(source, f"-DN={exact.HOT}", *flags)
        self.each_mode([long], lambda counted: check(counted, exact.HOT), status=status)

    def test_loop_to_the_first_instruction_is_not_a_call(self):
        self.expect("loop.S", lambda n: {
            "instructions": 2 * n + 6, "loads": 1, "stores": 1, "rep_iterations": 0,
            "branches": n + 2, "conditional_branches": n,
            "functions": {"spin": (1, 2 * n + 1)},
        }, status=7)

    def test_calls_and_tail_calls(self):
        self.expect("calls.S", lambda n: {
            "instructions": (10 * n + 6) + 11 * n // 2 + n + n + 5 * n // 2 + 4 * n + 19,
            "conditional_branches": 2 * n + 5,
            "stores": 7 * n + 5,
            "loads": 8 * n + 5,
            "functions": {
                "leaf": (11 * n // 2, 11 * n // 2),
                "tail": (n, n),
                "indirect_tail": (n, n),
                "conditional_tail": (n, 5 * n // 2),
                "split": (n, 4 * n),
                "recurse": (5, 19),
            },
        })

    def test_loads_and_stores(self):
        self.expect("memory.S", lambda n: {
            "instructions": 15 * n + 5, "loads": 8 * n, "stores": 6 * n, "branches": n,
        })

    def test_rep_is_one_instruction(self):
        self.expect("repeats.S", lambda n: {
            "instructions": 20 * n + 4, "rep_iterations": 32 * n, "loads": 5 * n, "stores": 4 * n,
        })

    def ending(self, last, retired, number):
        self.expect("ending.S", lambda n: {"instructions": 2 * n + 2 + retired},
                    f"-DLAST={last}", status=128 + number)

    def test_faulting_load_does_not_retire(self):
        self.ending("mov (%rax), %rbx", 0, signal.SIGSEGV)

    def test_division_by_zero_does_not_retire(self):
        self.ending("div %eax", 0, signal.SIGFPE)

    def test_ud2_does_not_retire(self):
        self.ending("ud2", 0, signal.SIGILL)

    def test_invalid_opcode_raises_sigill(self):
        self.ending(".byte 0x06", 0, signal.SIGILL)

    def test_privileged_instruction_does_not_retire(self):
        self.ending("hlt", 0, signal.SIGSEGV)

    def test_int3_retires(self):
        self.ending("int3", 1, signal.SIGTRAP)

    def test_jump_to_nowhere_retires(self):
        self.ending("jmp *%rax", 1, signal.SIGSEGV)

    def test_call_through_a_bad_pointer_does_not_retire(self):
        self.ending("call *(%rax)", 0, signal.SIGSEGV)

    def test_call_and_return_without_a_stack_do_not_retire(self):
        self.ending("xor %esp, %esp; call _start", 1, signal.SIGSEGV)
        self.ending("xor %esp, %esp; ret", 1, signal.SIGSEGV)

    def test_fault_in_a_hot_loop(self):
        self.expect("late_fault.S", lambda n: {"instructions": 6 + 4 * 4096 + 1, "stores": 4096},
                    status=128 + signal.SIGSEGV)

    def test_rep_that_faults_keeps_its_repeats(self):
        self.expect("late_fault.S", lambda n: {"instructions": 7, "rep_iterations": 4096},
                    "-DREPEATED", status=128 + signal.SIGSEGV)

    def test_handled_faults(self):
        self.expect("handled.S", lambda n: {
            "instructions": 7 * n + 10, "functions": {"handler": (n, 2 * n)},
        })

    def test_fork_counts_nothing_twice(self):
        self.expect("forking.S", lambda n: {
            "instructions": 3 + 2 * 10 + 3 * (4 * n + 2),
            "functions": {"leaf": (3 * n, 3 * n), "work": (3, 3 * (3 * n + 2))},
        })
