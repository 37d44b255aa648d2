"""To a terminal, a shell or a supervisor, `tare count -- CMD` behaves as CMD does."""
import fcntl
import os
import re
import select
import signal
import subprocess
import termios
import time

import support


def read_until(fd, pattern):
    """Reads no further than the first match, and returns it."""
    text = ""
    while not (match := re.search(pattern, text)):
        ready, _, _ = select.select([fd], [], [], 30)
        byte = os.read(fd, 1) if ready else b""
        assert byte, f"no {pattern!r} in {text!r}"
        text += byte.decode(errors="replace")
    return match


class Translated(support.TestCase):
    flags = ()

    def program(self):
        return support.build("waiting.c", "-static")

    def command(self, case):
        return [support.TARE, "count", *self.flags, "--", self.program(), case]

    def launch(self, case):
        """Returns tare's process and the program's pid, once the program is ready."""
        tare = self.start_command(self.command(case), stdin=subprocess.PIPE)
        return tare, int(read_until(tare.stdout.fileno(), r"ready (\d+)\n")[1])

    def profile(self, status):
        done = subprocess.CompletedProcess([], status, "", "")
        counted = self.counted(done, self.dir / "tare.data")
        self.assertEqual(counted.report["exit"], status)
        return counted

    def finish(self, tare, status):
        stdout, stderr = tare.communicate("\n", support.TIMEOUT)
        self.assertEqual(tare.returncode, status, stderr)
        self.assertEqual(self.profile(status).calls("leaf"), 200)
        return stdout

    def test_signal_to_tare_alone_is_passed_on(self):
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT):
            with self.subTest(number.name):
                tare, _ = self.launch("busy")
                tare.send_signal(number)
                self.finish(tare, 128 + number)

    def test_each_signal_arrives_once(self):
        tare, _ = self.launch("catching")
        for send in (os.killpg, os.kill, os.killpg):
            for number in (signal.SIGTERM, signal.SIGUSR1):
                send(tare.pid, number)
                read_until(tare.stdout.fileno(), "caught\n")
                time.sleep(0.1)  # for a second copy to show itself
        self.assertIn("HUP=0 INT=0 TERM=3 TSTP=0 USR1=3", self.finish(tare, 0))

    def test_sigkill_to_the_program_keeps_its_counts(self):
        tare, program = self.launch("busy")
        os.kill(program, signal.SIGKILL)
        self.finish(tare, 128 + signal.SIGKILL)

    def test_sigkill_to_everything_keeps_the_earlier_profile(self):
        (self.dir / "tare.data").write_text("earlier")
        tare, _ = self.launch("busy")
        support.end_session(tare)
        self.assertEqual((self.dir / "tare.data").read_text(), "earlier")

    def test_program_stopped_and_continued_behind_tares_back(self):
        tare, program = self.launch("catching")
        os.kill(program, signal.SIGSTOP)
        time.sleep(0.2)
        os.kill(program, signal.SIGCONT)
        self.finish(tare, 0)

    def test_ignored_and_blocked_signals_are_inherited(self):
        def prepare():
            for number in (signal.SIGCHLD, signal.SIGHUP, signal.SIGINT, signal.SIGPIPE):
                signal.signal(number, signal.SIG_IGN)
            signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM, signal.SIGSEGV, signal.SIGCHLD])

        for preexec in (None, prepare):
            self.count_like_native([self.program(), "inheritance"], *self.flags, status=3,
                                   preexec_fn=preexec)

    def test_closed_standard_streams_stay_closed(self):
        for closing, status in (("<&-", 1), (">&-", 2), ("2>&-", 4), ("<&- >&- 2>&-", 7)):
            with self.subTest(closing):
                command = ["sh", "-c", f'exec "$@" {closing}', "sh", *self.command("closed_streams")]
                self.assertEqual(self.run_command(command).returncode, status)
                self.profile(status)

    def at_a_prompt(self, case):
        """Types the command at an interactive shell, on a terminal of its own."""
        self.terminal, other_end = os.openpty()
        self.start_command(
            ["bash", "--norc", "--noediting", "+o", "history", "-i"], env={"PS1": "prompt>"},
            stdin=other_end, stdout=other_end, stderr=other_end,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(other_end)
        self.addCleanup(os.close, self.terminal)
        self.type("", "prompt>")
        self.type(subprocess.list2cmdline(self.command(case)) + "\n", r"ready \d+\r\n")

    def type(self, keys, answer):
        os.write(self.terminal, keys.encode())
        return read_until(self.terminal, answer)

    def expect_status(self, status):
        self.type("", "prompt>")
        self.assertEqual(int(self.type("echo status=$?\n", r"status=(\d+)\r")[1]), status)
        self.assertEqual(self.profile(status).calls("leaf"), 200)

    def test_ctrl_c_leaves_the_profile(self):
        self.at_a_prompt("busy")
        self.type("\x03", "")
        self.expect_status(128 + signal.SIGINT)

    def test_handled_ctrl_c_and_ctrl_z_arrive_once_and_stop_nothing(self):
        self.at_a_prompt("catching")
        self.type("\x03", "caught")
        self.type("\x1a", "caught")
        time.sleep(0.1)
        self.assertEqual(self.type("\n", "HUP.* end")[0], "HUP=0 INT=1 TERM=0 TSTP=1 USR1=0 end")
        self.expect_status(0)

    def test_ctrl_z_bg_and_fg(self):
        self.at_a_prompt("echoing")
        self.type("\x1a", r"(?s)Stopped.*prompt>")
        # In the background, reading the terminal stops it again.
        self.type("set -b; bg\n", "Stopped")
        self.type("fg\n", r"(?s)fg\r\n.*echoing\r\n")
        self.type("hello\n", "foreground=1 read=hello")
        self.expect_status(0)

    def test_program_that_stops_itself(self):
        self.at_a_prompt("stopping")
        self.type("", r"(?s)Stopped.*prompt>")
        self.type("fg\n", "continued")
        self.expect_status(0)


class Stepped(Translated):
    flags = ("--step",)
    # A stopped tracer could not let the program go on, so the stepper does not mirror SIGSTOP.
    test_program_that_stops_itself = None
