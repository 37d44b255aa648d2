"""libtare, as a program uses it."""
import os
import re

import libtare
import support
from libtare import by_name


class Passes(libtare.TestCase):
    def test_planted_disturbances_are_in_exactly_their_passes(self):
        self.unsanitized()
        program = libtare.build("regions.c", "-ltare-alloc")
        for options in ({}, {"user": True}, {"user": True, "confined": True}):
            with self.subTest(**options):
                report = self.measure("planted", program=program, output=f"{len(options)}.tare", **options)
                inner = by_name(report)["inner"]
                self.assertEqual(inner["passes"], 100)
                self.assertEqual(inner["disturbances"]["page_faults"], 10)
                self.assertEqual(inner["disturbances"]["migrations"], 10 * (len(os.sched_getaffinity(0)) > 1))
                self.assertEqual(inner["counters"]["allocations"]["sum"], 10)
                self.assertEqual([inner["counters"]["page_faults"][key] for key in ("sum", "min", "p50", "p99")],
                                 [30, 0, 0, 3])
        self.assertEqual(report["conditions"]["disturbances_by"], "getrusage")
        self.assertIn("seccomp", inner["counters"]["instructions"]["missing"])
        self.assertRegex(self.tare("report", "2.tare").stdout, r"Of the spread in time, .*context switches")

    def test_pauses_and_recursion(self):
        regions = by_name(self.measure("shapes", 100, program=libtare.build(static=True)))
        self.assertEqual({name: region["passes"] for name, region in regions.items()},
                         {"paused": 1, "around": 1, "recursive": 100})
        self.assertLess(regions["paused"]["counters"]["context_switches"]["sum"], 10)

    def test_recursion_past_the_limit_spares_the_region_around_it(self):
        report = self.measure("shapes", 300)
        self.assertEqual(report["problems"], {"too_deep": 45})
        self.assertEqual(by_name(report)["around"]["passes"], 1)

    def test_an_event_read_by_system_call(self):
        self.unsanitized()
        report = self.measure("planted", env={"TARE_EVENTS": "page-faults,minor-faults,nonsense"})
        counters = by_name(report)["outer"]["counters"]
        self.assertEqual(report["problems"], {"unknown_event": 1})
        self.assertIn("tare events", counters["nonsense"]["missing"])
        if "missing" in counters["minor_faults"]:
            self.skipTest(counters["minor_faults"]["missing"])
        self.assertEqual((counters["minor_faults"]["sum"], report["conditions"]["events_by"]), (30, "read"))

    def test_no_system_calls(self):
        self.unsanitized()
        conditions = self.measure("shapes")["conditions"]
        if conditions["disturbances_by"] == "getrusage" or conditions["events_by"] == "read":
            self.skipTest("this machine needs a fallback that makes system calls")
        self.assertEqual(self.run_command([libtare.build(), "no_calls"]).returncode, 0)
        self.assertEqual(self.run_command([libtare.build(), "no_calls"], confined=True).returncode, 3)

    def test_memory_and_descriptors_stay_flat(self):
        self.unsanitized()
        threads = 100_000 if support.FULL else 2000
        self.assertEqual(by_name(self.measure("flat", threads))["shared"]["passes"], threads + 1)

    def test_threads_under_sanitizers(self):
        root = support.ROOT / "src"
        sources = [*root.glob("regions/*.c"), *root.glob("counters/core/*.c"), root / "base/io.c",
                   root / "wire/region_record.c", support.TARE.parents[1] / "src/counters/catalog_tables.c"]
        for sanitizer in ("thread", "address,undefined"):
            with self.subTest(sanitizer):
                program = support.build("regions.c", libtare.INCLUDE, f"-I{root}", "-O1", "-g0",
                                        f"-fsanitize={sanitizer}", *sources)
                self.assertEqual(by_name(self.measure("threads", program=program))["shared"]["passes"], 120_000)

    def test_a_program_with_thread_sanitizer_gets_no_false_reports(self):
        self.unsanitized()
        program = libtare.build("regions.c", "-fsanitize=thread")
        report = self.measure("threads", program=program, env={"TARE_EVENTS": "minor-faults"})
        self.assertEqual(by_name(report)["shared"]["passes"], 120_000)

    def test_cpp_guards_over_another_allocator(self):
        self.unsanitized()
        for allocator in ("", "libjemalloc.so.2"):
            preload = f"{libtare.directory()}/libtare-alloc.so.0 {allocator}"
            regions = by_name(self.measure(program=libtare.build("regions_scope.cpp", static=True),
                                           env={"LD_PRELOAD": preload}))
            counters = regions["scope"]["counters"]
            self.assertEqual((counters["allocations"]["sum"], counters["allocated_bytes"]["sum"]), (3, 3000))
            self.assertEqual(regions["thrown"]["passes"], 1)

    def test_switched_off(self):
        for program, disable in ((support.build("regions_scope.cpp", libtare.INCLUDE, "-DTARE_OFF"), None),
                                 (libtare.build("regions_scope.cpp"), 1)):
            done = self.run_command([program], env={"TARE_OUTPUT": "out", "TARE_DISABLE": disable})
            self.assertEqual((done.returncode, os.listdir(self.dir)), (0, []))


class BadInput(libtare.TestCase):
    def test_misuse_is_counted(self):
        report = self.measure("misuse")
        self.assertEqual(report["problems"], dict.fromkeys(
            ["null_region", "unmatched_end", "pass_out_of_order", "name_too_long", "too_many_regions",
             "write_failed", "unfinished_pass"], 1))
        self.assertEqual((len(report["warnings"]), len(report["regions"])), (7, 1024))

    def test_a_child_starts_afresh(self):
        for by_libc in (1, 0):
            parent = self.measure("forking", by_libc, output=f"{by_libc}.tare")
            child = self.tare_json("report", *self.dir.glob(f"{by_libc}.tare.*"))
            self.assertEqual([report["regions"][0]["passes"] for report in (parent, child)], [6, 2])
            self.assertEqual(parent["problems"].get("fork_in_region", 0), by_libc)
            self.assertEqual(child["problems"], {"unmatched_end": 1})

    def test_no_descriptors(self):
        report = self.measure("no_descriptors")
        self.assertEqual(report["regions"][0]["passes"], 10)
        self.assertLessEqual({"no_descriptor", "not_live"}, set(report["problems"]))

    def test_no_locked_memory_and_many_threads(self):
        self.unsanitized()
        if os.geteuid() or os.cpu_count() > 16:
            self.skipTest("needs root, to use up a spare user's allowance, and at most 16 processors")
        threads = 100 * os.cpu_count()
        report = self.measure("crowd", threads, env={"TARE_EVENTS": "minor-faults"})
        self.assertEqual(report["regions"][0]["passes"], threads)
        if report["conditions"]["disturbances_by"] == "getrusage":
            self.skipTest("perf_event_open is refused")
        self.assertLessEqual({"no_locked_memory", "thread_without_events"}, set(report["problems"]))

    def test_a_failed_write_keeps_the_old_file(self):
        (self.dir / "out").write_text("old")
        done = self.run_command([libtare.build(), "small_files"], env={"TARE_OUTPUT": "out"})
        self.assertEqual((done.returncode, os.listdir(self.dir), (self.dir / "out").read_text()),
                         (0, ["out"], "old"))

    def test_dlclose(self):
        self.unsanitized()
        plugin = support.build("plugin.c", "-shared", "-fPIC", "-Wl,-u,tare_begin", libtare.directory() / "libtare.a")
        for library in (libtare.directory() / "libtare.so.0", plugin):
            report = self.measure(library, program=support.build("regions_unload.c"), output=f"{library.name}.tare")
            self.assertEqual(by_name(report)["plugin"]["passes"], 1)


class Packaging(libtare.TestCase):
    def test_only_the_header_names_are_exported(self):
        self.unsanitized()
        declared = set(re.findall(r"\b(tare_\w+)\(", (support.ROOT / "include/tare.h").read_text()))
        for flag, library in (("-D", "libtare.so"), ("-g", "libtare.a")):
            symbols = self.run_command(["nm", flag, "--defined-only", libtare.directory() / library]).stdout
            self.assertEqual(set(re.findall(r" [B-Z] (\w+)", symbols)), declared)

    def test_a_moved_installation_serves_pkg_config_and_cmake(self):
        self.unsanitized()
        source = support.PROGRAMS / "regions_scope.cpp"
        (self.dir / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.20)\nproject(user CXX)\nfind_package(tare 0.1 REQUIRED)\n"
            f'add_executable(user "{source}")\ntarget_link_libraries(user tare::static)\n')
        done = self.run_command(["sh", "-ec", f"""
            cmake --install "{support.TARE.parents[1]}/src/regions" --prefix first; mv first moved
            export PKG_CONFIG_PATH=$(dirname $(find moved -name tare.pc))
            g++ "{source}" $(pkg-config --cflags --libs tare) -o shared
            LD_LIBRARY_PATH=$PKG_CONFIG_PATH/.. ./shared
            cmake -G Ninja -B build -DCMAKE_PREFIX_PATH=$PWD/moved; ninja -C build; build/user"""])
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
