"""A program that cannot be counted gets one clear line, and a failure loses nothing."""
import os
import signal
import struct

import support

E_MACHINE = 18
EM_AARCH64 = 183


def elf32():
    """An i386 program that exits with 0."""
    code = bytes.fromhex("b801000000 31db cd80")
    base, size = 0x8048000, 84 + len(code)
    header = struct.pack("<16sHHIIIIIHHHHHH", b"\x7fELF\1\1\1", 2, 3, 1, base + 84, 52, 0, 0,
                         52, 32, 1, 0, 0, 0)
    return header + struct.pack("<8I", 1, 0, base, base, size, size, 5, 4096) + code


class BadPrograms(support.TestCase):
    def write(self, content, mode=0o755):
        path = self.dir / "program"
        path.write_bytes(content)
        path.chmod(mode)
        return path

    def good(self):
        return support.build("ordinary.c").read_bytes()

    def refused(self, program, status, *words, **options):
        earlier = self.dir / "tare.data"
        earlier.write_text("an earlier profile")
        earlier.chmod(0o666)
        before = sorted(self.dir.iterdir())
        for flags in ([], ["--step"]):
            with self.subTest(flags=flags):
                done = self.tare("count", *flags, "--", program, **options)
                self.assert_one_error(done, status, program, *words)
                self.assertEqual(earlier.read_text(), "an earlier profile")
                self.assertEqual(sorted(self.dir.iterdir()), before)

    def test_missing(self):
        self.refused("./absent", 127, "not found")
        self.refused("absent-from-path", 127, "PATH")

    def test_in_this_directory_but_not_in_path(self):
        self.write(self.good())
        self.refused("program", 127, "./program")

    def test_not_executable(self):
        self.refused(self.write(self.good(), 0o644), 126, "chmod +x")
        self.refused("program", 126, "chmod +x", env={"PATH": self.dir})

    def test_path_search_passes_over_what_is_not_executable(self):
        (self.dir / "true").write_text("")
        self.count_like_native(["true"], env={"PATH": f"{self.dir}:/usr/bin:/bin"})

    def test_directory(self):
        self.refused(self.dir, 126, "directory")

    def test_named_pipe(self):
        os.mkfifo(self.dir / "pipe", 0o755)
        self.refused("./pipe", 126, "regular file")

    def test_unknown_format(self):
        self.refused(self.write(b"just some text\n"), 126, "ELF")
        self.refused(self.write(b""), 126, "ELF")

    def test_32_bit(self):
        self.refused(self.write(elf32()), 126, "32-bit")

    def test_other_architecture(self):
        content = bytearray(self.good())
        struct.pack_into("<H", content, E_MACHINE, EM_AARCH64)
        self.refused(self.write(content), 126, "architecture")

    def test_set_uid(self):
        if os.geteuid() != 0:
            self.skipTest("only root can make a program that is set-uid to another user")
        self.refused(self.write(self.good(), 0o4755), 126, "set-uid", user=True)

    def test_unreadable(self):
        self.refused(self.write(self.good(), 0o111), 126, "readable", user=True)

    def test_cut_off(self):
        for size in (20, 100, 1000, 5000):
            with self.subTest(size=size):
                self.refused(self.write(self.good()[:size]), 126, "cut off")

    def test_missing_interpreter(self):
        self.refused(self.write(b"#!/absent/shell\n"), 127, "/absent/shell")
        program = support.build("ordinary.c", "-Wl,--dynamic-linker=/absent/loader")
        self.refused(program, 127, "/absent/loader")

    def test_script_that_is_its_own_interpreter(self):
        self.refused(self.write(b"#!./program\n"), 126)

    def test_unwritable_output_is_refused_before_the_program_starts(self):
        (self.dir / "locked").mkdir(0o555)
        for output in ("absent/profile", "locked/profile", "locked"):
            with self.subTest(output):
                done = self.tare("count", "-o", output, "--", "touch", "ran", user=True)
                self.assert_one_error(done, 125, output)
                self.assertFalse((self.dir / "ran").exists())

    def test_crash_leaves_the_profile(self):
        status = 128 + signal.SIGABRT
        counted = self.count_like_native([support.build("ordinary.c"), "crash"], status=status)
        self.assertEqual(counted.calls("leaf"), 5000)
        self.assertEqual((counted.report["exit"], counted.report["signal"]), (status, signal.SIGABRT))
