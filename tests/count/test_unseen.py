"""The program cannot tell that it is being counted, nor stop the counting by accident."""
import os

import exact
import support

CARRIES_ON = {"leaf": 6000}


class Unseen(exact.CasesTest):
    source = "unseen.c"

    def test_proc_self_exe(self):
        self.case("own_file")
        self.case("own_file", user=True, modes=[""])

    def test_command_line(self):
        self.case("command_line", "two words", "")
        self.case("command_line", user=True, modes=[""])

    def test_environment(self):
        self.case("environment", modes=[""], env={"LD_BIND_NOW": "1", "EMPTY": ""})

    def test_descriptors_and_threads(self):
        self.case("descriptors")

    def test_closes_every_descriptor(self):
        self.case("closes_everything", calls=CARRIES_ON)

    def test_takes_every_descriptor(self):
        self.case("takes_every_descriptor", calls=CARRIES_ON)

    def test_changes_directory(self):
        self.case("changes_directory", calls=CARRIES_ON)

    def test_changes_user(self):
        if os.geteuid() != 0:
            self.skipTest("only root can change user")
        self.case("changes_user", calls=CARRIES_ON)

    def test_clears_its_environment(self):
        self.case("clears_environment", calls=CARRIES_ON)

    def test_lowers_its_limits(self):
        self.case("lowers_limits", calls=CARRIES_ON, user=True)

    def test_ld_preload_reaches_only_the_program(self):
        library = support.build("preload.c", "-shared", "-fPIC")
        counted = self.count_like_native(["env", f"LD_PRELOAD={library}", *self.command("leaves")])
        self.assertEqual(counted.calls("announce"), 1)

    def test_ld_library_path_does_not_reach_the_engine(self):
        for name in ("libZydis.so.4.0", "libZycore.so.1.4"):
            (self.dir / name).write_text("not a library")
        command = ["env", f"LD_LIBRARY_PATH={self.dir}", *self.command("leaves")]
        self.assertEqual(self.count_like_native(command).calls("leaf"), 2000)

    def test_swapcontext(self):
        self.case("coroutines", calls={"leaf": 3000})

    def test_large_break(self):
        for flags in ([], ["-no-pie"], ["-static-pie"]):
            with self.subTest(flags=flags):
                self.count_like_native([support.build(self.source, *flags), "large_break"])

    def test_setting_gs_stops_with_a_message_and_a_way_out(self):
        command = [support.build(self.source, "-static"), "gs_segment"]
        self.assert_one_error(self.tare("count", "--", *command), 125, "GS", "--step")
        self.count_like_native(command, "--step")

    def test_stack_bounds(self):
        self.case("stack_bounds")

    def test_sanitizer_builds(self):
        for sanitizer in ("address", "undefined", "thread"):
            with self.subTest(sanitizer):
                command = [support.build("threads.c", f"-fsanitize={sanitizer}"), "parallel", 1000]
                native = self.run_command(command)
                if native.returncode != 0:
                    self.skipTest(f"it fails here even natively: {native.stderr[:100]!r}")
                counted = self.count(command)
                self.assertEqual((counted.returncode, counted.stdout), (0, native.stdout))
                self.assertEqual(counted.calls("leaf"), 10000)

    def test_rseq_is_protected_or_refused_with_a_warning(self):
        for tunable in ("glibc.pthread.rseq=1", "glibc.pthread.rseq=0"):
            with self.subTest(tunable):
                command = [support.build("rseq.c"), "shared_counter"]
                counted = self.count_like_native(command, env={"GLIBC_TUNABLES": tunable})
                self.assertEqual(counted.stdout, "80000\n")
                if "fell back" in counted.stderr:
                    self.assertIn("rseq", " ".join(counted.report["warnings"]))
