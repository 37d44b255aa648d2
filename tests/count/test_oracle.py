"""The translator agrees with single-stepping, in total and in every function."""
import exact
import support


def in_strlen(counted):
    return sum(function["instructions"] for function in counted.report["functions"]
               if function["name"].startswith("__strlen"))


class Oracle(exact.TestCase):
    def count_both_ways(self, command, mode):
        """glibc measures the platform's name, which the kernel puts at a random address. One time
        in a hundred that is near a page's end, and strlen really takes another path."""
        for _ in range(4):
            oracle = self.count_like_native(command, "--step", engine=mode)
            counted = self.count(command, engine=mode)
            if in_strlen(counted) == in_strlen(oracle):
                break
        return counted, oracle

    def compare(self, program, *arguments, modes=support.ENGINE_MODES):
        """Each mode has its own oracle run, since the environment's size moves the counts."""
        for mode in modes:
            with self.subTest(engine=mode):
                counted, oracle = self.count_both_ways([program, *arguments], mode)
                self.assertEqual(counted.stdout, oracle.stdout)
                self.assert_same_counts(counted, oracle)

    def test_glibc(self):
        self.compare(support.build("ordinary.c", "-static"), "sorting", modes=["", "hot=1"])

    def test_static_pie(self):
        self.compare(support.build("ordinary.c", "-static-pie"), "recursion",
                     modes=["baseline,cache=262144,hot=1"])

    def test_modules_keep_the_kernels_order(self):
        """glibc sorts them by address, wherever the kernel happens to put the vDSO."""
        command = [support.build("ordinary.c", "-static-pie"), "recursion"]
        runs = [self.count(command) for _ in range(40)]
        self.assertEqual(len({run.total() - in_strlen(run) for run in runs}), 1)

    def test_musl(self):
        self.compare(support.build("ordinary.c", "-static", compiler="musl-gcc"), "sorting")

    def test_unoptimised_long_jumps(self):
        program = support.build("ordinary.c", "-static", "-O0", compiler="musl-gcc")
        self.compare(program, "long_jumps", "20")


class Stepper(support.TestCase):
    def step(self, source, *arguments, **options):
        program = support.build(source, "-static")
        return self.count_like_native([program, *arguments], "--step", **options)

    def test_follows_threads_forks_and_exec(self):
        counted = self.step("processes.c", "whole_family", "100")
        self.assertEqual(counted.calls("leaf"), 4 * 100 + 2000)
        self.assertEqual(len({thread["tid"] for thread in counted.report["threads"]}), 7)

    def test_follows_vfork_and_spawn(self):
        self.assertEqual(self.step("processes.c", "spawn").calls("leaf"), 1000)

    def test_leaves_the_programs_sigtrap_handler_alone(self):
        self.assertEqual(self.step("signals.c", "breakpoints", "5").calls("count_signal"), 5)

    def test_interrupted_system_calls(self):
        self.step("signals.c", "interrupted_calls")
        self.step("signals.c", "masks")

    def test_rewritten_code(self):
        self.step("generated.c", "second_mapping", "10")

    def test_calls_through_the_plt(self):
        program = support.build("linked.c", support.build("plugin.c", "-shared", "-fPIC"))
        self.assertEqual(self.count_like_native([program, 3], "--step").calls("first_plugin"), 3)

    def test_says_so_where_ptrace_is_refused(self):
        done = self.tare("count", "--step", "--", "touch", "ran", confined=True)
        self.assert_one_error(done, 125, "ptrace", "without --step")
        self.assertEqual(list(self.dir.iterdir()), [])
