"""Every kind of ELF program runs as it does natively."""
import shutil

import exact
import support

KINDS = {
    "pie": ((), "gcc"),
    "not pie": (("-no-pie", "-fno-pie"), "gcc"),
    "static": (("-static",), "gcc"),
    "static pie": (("-static-pie",), "gcc"),
    "musl": ((), "musl-gcc"),
    "musl static": (("-static",), "musl-gcc"),
}


def plugin(*flags):
    return support.build("plugin.c", "-shared", "-fPIC", *flags)


class Programs(exact.CasesTest):
    source = "ordinary.c"

    def test_each_way_of_linking(self):
        for kind, (flags, compiler) in KINDS.items():
            with self.subTest(kind):
                program = support.build(self.source, *flags, compiler=compiler)
                self.each_mode([program, "leaves"],
                               lambda counted: self.assertEqual(counted.calls("leaf"), 5000))
                self.count_like_native([program, "start_up_state", "", "two words", "\udcff"])

    def test_run_through_the_loader(self):
        counted = self.count_like_native(["/lib64/ld-linux-x86-64.so.2", *self.command("leaves")])
        self.assertEqual(counted.calls("leaf"), 5000)

    def script(self, name, text):
        (self.dir / name).write_text(text)
        (self.dir / name).chmod(0o755)
        return f"./{name}"

    def test_scripts(self):
        self.count_like_native([self.script("shell", '#!/bin/sh -e\necho "$0" "$@"; exit 3'), "x"],
                               status=3)
        self.script("inner", f"#! {self.command()[0]}  start_up_state \n")
        self.count_like_native([self.script("outer", "#!./inner one argument\n"), "last"])

    def test_dlopen_and_dlclose(self):
        second = plugin("-DVALUE=2", "-DNAME=second_plugin")

        def check(counted):
            self.assertEqual(counted.calls("first_plugin"), 6000)
            self.assertEqual(counted.calls("second_plugin"), 6000)

        self.each_mode([support.build("plugins.c"), "alternate", plugin(), second], check)

    def test_calls_into_a_library(self):
        for flag in ("-Wl,-z,lazy", "-Wl,-z,now", "-fno-plt", "-Wl,-z,ibtplt"):
            for times in (1, exact.HOT):
                with self.subTest(flag, times=times):
                    program = support.build("linked.c", plugin(), flag)
                    counted = self.count_like_native([program, times])
                    self.assertEqual(counted.calls("first_plugin"), times)

    def test_exceptions(self):
        self.each_mode([support.build("exceptions.cpp")],
                       lambda counted: self.assertEqual(counted.calls("shop::price(int)"), 4000))

    def test_longjmp(self):
        self.case("long_jumps", calls={"descend": 5 * 3000}, modes=support.ENGINE_MODES)

    def test_deep_recursion(self):
        program = support.build(self.source, "-O0")
        self.each_mode([program, "recursion", 24],
                       lambda counted: self.assertEqual(counted.calls("fibonacci"), 150049))

    def test_vdso_is_counted(self):
        def check(counted):
            inside = [f for f in counted.report["functions"] if "vdso" in f["module"]]
            self.assertGreater(sum(function["instructions"] for function in inside), 3000)

        self.case("clock_reads", check=check)

    def test_standard_input_reaches_the_program(self):
        self.assertEqual(self.count(["cat"], input="some text\n").stdout, "some text\n")

    def test_ordinary_user_in_a_container(self):
        self.case("leaves", calls={"leaf": 5000}, user=True, confined=True)

    def test_profile_outlasts_the_program(self):
        program = shutil.copy(self.command()[0], self.dir)
        counted = self.count([program, "leaves"])
        (self.dir / "ordinary").unlink()
        self.assertEqual(self.tare_json("report", counted.profile), counted.report)

    def test_installed_tree_can_be_moved(self):
        support.need("cmake")
        done = self.run_command(["cmake", "--install", support.TARE.parents[1], "--prefix", "here"])
        self.assertEqual(done.returncode, 0, done.stderr)
        (self.dir / "here").rename(self.dir / "over there")
        (self.dir / "link").symlink_to("over there/bin/tare")
        done = self.run_command(["./link", "count", "--", *self.command("leaves")])
        self.assertEqual(self.counted(done, self.dir / "tare.data").calls("leaf"), 5000)
