import os
import shutil
import time

import exact
import support


def processes(counted):
    return len({thread["pid"] for thread in counted.report["threads"]})


class Processes(exact.CasesTest):
    source = "processes.c"

    def test_threads_a_fork_and_an_exec(self):
        self.case("whole_family", calls={"leaf": 4_002_000}, modes=support.ENGINE_MODES,
                  check=lambda counted: self.assertEqual(processes(counted), 3))

    def test_the_same_as_an_ordinary_user_in_a_container(self):
        self.case("whole_family", calls={"leaf": 4_002_000}, user=True, confined=True)

    def test_many_children(self):
        self.case("many_children", calls={"leaf": 6000},
                  check=lambda counted: self.assertEqual(processes(counted), 101))

    def test_vfork(self):
        self.case("with_vfork", calls={"leaf": 3000})

    def test_clone_with_a_null_stack(self):
        self.case("clone_with_null_stack", calls={"leaf": 3000})

    def test_clone_with_its_own_stack(self):
        self.case("clone_with_own_stack", calls={"leaf": 4000})

    def test_clone3_fails_and_falls_back(self):
        self.case("clone3_falls_back", calls={"leaf": 2000})

    def test_posix_spawn(self):
        self.case("spawn", calls={"leaf": 1000})

    def test_failed_exec_returns_the_kernels_error(self):
        self.case("failed_exec", calls={"leaf": 1000})

    def test_exec_from_a_thread(self):
        self.case("exec_from_thread", calls={"leaf": 5000})

    def test_exec_by_descriptor(self):
        self.case("exec_by_descriptor", calls={"leaf": 1000})

    def test_killed_child_keeps_its_counts(self):
        self.assertEqual(self.count_like_native(self.command("killed_child")).calls("leaf"), 5000)

    def test_child_that_cannot_be_translated_runs_natively(self):
        if os.geteuid() != 0:
            self.skipTest("only root can make a program that is set-gid to another group")
        program = shutil.copy("/usr/bin/id", self.dir / "privileged")
        os.chown(program, -1, 12345)
        program.chmod(0o2755)
        counted = self.count_like_native(["sh", "-c", "./privileged -g; echo $?"], user=True)
        self.assertIn("privileged", " ".join(counted.report["warnings"]))

    def test_daemon_outlives_the_command(self):
        for flags in ([], ["--step"]):
            with self.subTest(flags=flags):
                program = support.build(self.source, "-static")
                counted = self.count([program, "leave_daemon"], *flags)
                (self.dir / "go").touch()
                self.assertEqual(counted.returncode, 0)
                self.assertTrue(counted.report["warnings"])
                deadline = time.monotonic() + 30
                while not (self.dir / "done").exists():
                    self.assertLess(time.monotonic(), deadline, "the daemon did not carry on")
                    time.sleep(0.01)
                (self.dir / "go").unlink()
                (self.dir / "done").unlink()
