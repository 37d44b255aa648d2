"""The rig's jobs for `tare count --step`, and what they must give."""
import functools
import json

import machine
import support

N = 10
CROSS = "aarch64-linux-gnu-gcc"
COUNTS = ("instructions", "loads", "stores", "branches", "conditional_branches")
# Each function of by_hand.S: its calls, and then its COUNTS.
BY_HAND = {
    "_start": (1, 20 + 10 * N, 2, 0, 9 * N, N),
    "memory": (N, 8 * N, 4 * N, 3 * N, N, 0),
    "tail": (N, N + N // 2, 0, 0, N + N // 2, N),
    "leaf": (2 * N, 2 * N, 0, 0, 2 * N, 0),
    "add_one": (N, 5 * N, N, N, 2 * N, N),
    "add_pair": (N, 10 * N, N, N, 2 * N, N),
    "add_float": (N, 10 * N, N, N, 2 * N, N),
    "no_swap": (N, 5 * N, N, N, 2 * N, N),
    "after_call": (N, 8 * N, N, N, 2 * N, N),
    "handler": (N, 4 * N, N, N, N, 0),
    "restorer": (N, 2 * N, 0, 0, 0, 0),
}
# The emulator makes a few thousand steps a second, and libc alone takes 12,000 to start.
QUICK = ("by_hand", "fork_exec", "through_plt", "signals interrupted_calls", "exclusives racing 20",
         "exclusives store_between")
SLOW = ("guarded", "/bin/processes whole_family 20", "/bin/processes spawn",
        "/bin/processes exec_from_thread", "signals masks", "signals breakpoints 5",
        "exclusives faulting")
ANNOTATE = "tare count --step -- by_hand 2>errors && tare report --annotate tail"


def job(command):
    """Prints the report if the program's output and status are those of a native run."""
    return (f"{command} >native; echo $? >>native; "
            f"tare count --step -- {command} >stepped 2>errors; echo $? >>stepped; "
            "diff native stepped && test $(tail -n 1 native) = 0 && tare report --format json "
            "|| cat native errors")


JOBS = [*map(job, QUICK + SLOW if support.FULL else QUICK), ANNOTATE]


def programs():
    build = functools.partial(support.build, compiler=CROSS)
    plugin = build("plugin.c", "-shared", "-fPIC", "-nostdlib", "-Wl,-soname,plugin")
    lazy, guarded = support.scratch() / "through_plt", support.scratch() / "guarded"
    link = [CROSS, "-nostdlib", support.PROGRAMS / "aarch64/through_plt.S", plugin, "-Wl,-rpath,/bin"]
    machine.check([*link, "-o", lazy])
    machine.check([*link, "-o", guarded, "-no-pie", "-Wl,-z,now,-z,force-bti,-z,pac-plt"])
    return [plugin, lazy, guarded,
            build("aarch64/by_hand.S", f"-DN={N}"), build("aarch64/fork_exec.S"),
            *(build(name, "-static") for name in ("processes.c", "signals.c", "aarch64/exclusives.c"))]


def callers(function):
    return {caller["name"]: caller["calls"] for caller in function["callers"]}


class Tests:
    """For a test case that has the jobs' `outcomes`."""

    def stepped(self, command, partial=False):
        output = self.outcomes["nobody", job(command)].output
        self.assertTrue(output.startswith("{"), output)
        report = json.loads(output)
        self.assertEqual((report["partial"], bool(report["warnings"])), (partial, partial),
                         report["warnings"])
        self.assertEqual(sum(thread["instructions"] for thread in report["threads"]),
                         report["totals"]["instructions"]["value"])
        return report, {function["name"]: function for function in report["functions"]}

    def test_step_gives_known_counts(self):
        report, functions = self.stepped("by_hand")
        self.assertEqual({name: (f["calls"], f["instructions"]) for name, f in functions.items()},
                         {name: row[:2] for name, row in BY_HAND.items()})
        for column, name in enumerate(COUNTS, 1):
            total = sum(row[column] for row in BY_HAND.values())
            self.assertEqual(report["totals"][name], {"value": total, "source": "exact"}, name)
        self.assertEqual(callers(functions["leaf"]), {"tail": N})
        self.assertEqual(callers(functions["add_one"]), {"_start": N})

    def check_plt(self, command, stub_length):
        _, functions = self.stepped(command)
        self.assertEqual(callers(functions["first_plugin"]), {"_start": 3})
        self.assertEqual(functions["first_plugin@plt"]["instructions"], 3 * stub_length)

    def test_step_sees_through_a_lazy_plt(self):
        self.check_plt("through_plt", 4)

    @support.slow
    def test_step_sees_through_a_plt_with_bti_and_pac(self):
        self.check_plt("guarded", 6)

    def test_step_follows_fork_and_exec(self):
        report, _ = self.stepped("fork_exec")
        self.assertEqual(sorted(thread["instructions"] for thread in report["threads"]),
                         [14, 6 + sum(row[1] for row in BY_HAND.values())])

    @support.slow
    def test_step_follows_threads_forks_and_exec(self):
        report, functions = self.stepped("/bin/processes whole_family 20")
        self.assertEqual(functions["leaf"]["calls"], 4 * 20 + 2000)
        self.assertEqual(len({thread["tid"] for thread in report["threads"]}), 7)

    @support.slow
    def test_step_follows_spawn_and_a_threads_exec(self):
        self.assertEqual(self.stepped("/bin/processes spawn")[1]["leaf"]["calls"], 1000)
        self.stepped("/bin/processes exec_from_thread")

    def test_step_with_interrupted_system_calls(self):
        self.stepped("signals interrupted_calls")

    @support.slow
    def test_step_leaves_masks_and_sigtrap_alone(self):
        self.stepped("signals masks")
        self.assertEqual(self.stepped("signals breakpoints 5")[1]["count_signal"]["calls"], 5)

    def test_step_keeps_exclusives_atomic(self):
        _, functions = self.stepped("exclusives racing 20")
        for name in ("add_one", "add_by_swapping", "add_under_lock"):
            self.assertEqual(functions[name]["calls"], 3 * 20)
        self.assertGreater(functions["add_by_swapping"]["instructions"], 3 * 20 * 8, "no race")

    @support.slow
    def test_step_lets_an_exclusive_store_fault(self):
        # The store faults, fails after the handler, and succeeds in a second pass.
        _, functions = self.stepped("exclusives faulting")
        self.assertEqual(functions["add_one"]["instructions"], 2 * 4 + 1)

    def test_step_lets_go_of_what_would_hang(self):
        report, _ = self.stepped("exclusives store_between", partial=True)
        self.assertIn("another write between them", report["warnings"][0])

    def test_step_profile_can_be_annotated(self):
        self.assertRegex(self.outcomes["nobody", ANNOTATE].output,
                         rf"{N} .*\.inst 0x36000054 branch 0x\w+ <leaf>  ; jumped {N // 2}")
