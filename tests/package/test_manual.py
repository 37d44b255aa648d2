"""The man pages and bash completion agree with the commands and flags that tare really has."""
import functools
import re

import support

MAN = support.ROOT / "man"
COMPLETE = """source "$1"; shift; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
              _tare "$1" "${@: -1}" "${@: -2:1}"; printf '%s\\n' "${COMPREPLY[@]}" """


@functools.cache
def help_section(title, *command):
    text = support.run([support.TARE, *command, "--help"]).stdout
    return text.split(f"\n{title}:\n")[1].split("\n\n")[0].splitlines()


def commands():
    return [line.split()[0] for line in help_section("Commands")]


def flags(command):
    found = (re.match(r"  (?:(-\w), |    )(--[\w-]+)", line) for line in help_section("Flags", command))
    return {flag for match in found if match for flag in match.groups() if flag}


class ManPages(support.TestCase):
    def test_scdoc_accepts_every_page(self):
        support.need("scdoc")
        for page in MAN.glob("*.scd"):
            with self.subTest(page.name):
                done = self.run_command(["scdoc"], input=page.read_text())
                self.assertEqual((done.returncode, done.stderr), (0, ""))

    def test_each_command_has_a_page_that_the_first_page_lists(self):
        self.assertIn("count", commands())
        pages = [page.name.removesuffix(".1.scd") for page in MAN.glob("tare-*.1.scd")]
        listed = re.findall(r"(?m)^\*(tare-\w+)\*\(1\)$", (MAN / "tare.1.scd").read_text())
        self.assertCountEqual(pages, [f"tare-{command}" for command in commands()])
        self.assertCountEqual(listed, pages)

    def test_each_page_names_all_its_flags(self):
        for command in commands():
            with self.subTest(command):
                page = (MAN / f"tare-{command}.1.scd").read_text().replace("\\-", "-")
                named = set(re.findall(r"\*(--?[\w-]+)", page))
                self.assertEqual(flags(command) - named, {"-h", "--help"} - named)

    def test_each_library_call_is_in_section_3(self):
        pages = "".join(page.read_text() for page in MAN.glob("*.3.scd")).replace("\\_", "_")
        calls = set(re.findall(r"\b(tare_\w+)\(", (support.ROOT / "include" / "tare.h").read_text()))
        self.assertIn("tare_begin", calls)
        self.assertEqual(calls - set(re.findall(r"tare_\w+", pages)), set())


class Completion(support.TestCase):
    def offers(self, *words):
        script = support.ROOT / "completion" / "tare.bash"
        done = self.run_command(["bash", "-c", COMPLETE, "bash", script, support.TARE, *words])
        self.assertEqual(done.stderr, "")
        return done.stdout.split()

    def test_commands(self):
        self.assertCountEqual(self.offers(""), [*commands(), "help", "--help", "--version"])
        self.assertEqual(self.offers("cou"), ["count"])

    def test_flags(self):
        for command in commands():
            with self.subTest(command):
                long_flags = [flag for flag in flags(command) if flag.startswith("--")]
                self.assertCountEqual(self.offers(command, "--"), long_flags)

    def test_offered_formats_are_accepted(self):
        self.count(["true"], "--stacks", output="tare.data")
        formats = self.offers("report", "--format", "")
        self.assertLessEqual({"text", "json", "folded"}, set(formats))
        for name in formats:
            self.assertEqual(self.tare("report", "--format", name).returncode, 0, name)
        self.assertEqual(self.offers("diff", "--format", "=", "m"), ["markdown"])

    def test_after_the_dashes_comes_a_program_and_its_own_flags(self):
        self.assertIn("mkdir", self.offers("count", "--", "mkdi"))
        self.assertEqual(self.offers("count", "--", "ls", "--st"), [])
