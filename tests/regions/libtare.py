"""Builds programs against the libtare beside the tare under test."""
import functools

import support

INCLUDE = f"-I{support.ROOT}/include"
ODD_NAME = '="odd"\n\\name\x1b\\xff'


def directory():
    return support.public_tare().parents[1] / "lib"


@functools.cache
def sanitizer_flags():
    sanitized = b"__asan_init" in (directory() / "libtare.a").read_bytes()
    return ("-fsanitize=address,undefined",) if sanitized else ()


def build(source="regions.c", *flags, static=False):
    link = [directory() / "libtare.a"] if static else ["-ltare"]
    return support.build(source, INCLUDE, *sanitizer_flags(), f"-L{directory()}",
                         f"-Wl,-rpath,{directory()}", *link, *flags)


def by_name(report):
    return {region["name"]: region for region in report["regions"]}


class TestCase(support.TestCase):
    def measure(self, *arguments, program=None, env=None, output="out.tare", **options):
        """Runs a case of regions.c, and returns the report of its TARE_OUTPUT."""
        done = self.run_command([program or build(), *arguments],
                                env={"TARE_OUTPUT": output, **(env or {})}, **options)
        self.assertEqual((done.returncode, done.stdout, done.stderr), (0, "", ""))
        return self.tare_json("report", output)

    def unsanitized(self):
        support.need_plain_build("a sanitizer's own allocations and faults get in the way")
