"""tare peak, and how its result is kept. Nothing here depends on how fast the machine is."""
import os
import resource

import support

KERNELS = {("load", False), *((kernel, direct) for kernel in ("store", "copy", "triad")
                              for direct in (False, True))}
MIB = 2**20


def little_memory():
    """Makes the probes quick, too."""
    resource.setrlimit(resource.RLIMIT_DATA, (32 * MIB, 32 * MIB))


def one_processor():
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})


class Peak(support.TestCase):
    def setUp(self):
        super().setUp()
        self.env = {"XDG_CACHE_HOME": self.dir / "cache"}

    def limited(self, *arguments, **env):
        support.need_plain_build("a sanitized tare cannot start under a memory limit")
        done = self.tare("peak", *arguments, env=self.env | env, preexec_fn=little_memory)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout

    def test_every_kernel_and_size_for_a_confined_user_with_no_home(self):
        peak = self.tare_json("peak", "--quick", user=True, confined=True,
                              env={"XDG_CACHE_HOME": None, "HOME": "/nonexistent"})
        self.assertEqual((peak["format"], peak["kind"]), (1, "peak"))
        self.assertIn("XDG_CACHE_HOME", peak["warnings"][-1])
        for threads in {1} | {row["threads"] for row in peak["bandwidth"]}:
            self.assertEqual({(row["kernel"], row["non_temporal"]) for row in peak["bandwidth"]
                              if row["threads"] == threads}, KERNELS)
        for row in peak["bandwidth"]:
            self.assertGreaterEqual(row["bytes_per_second"], row["median_bytes_per_second"])
            self.assertGreaterEqual(row["median_bytes_per_second"], row["worst_bytes_per_second"])
            self.assertGreater(row["worst_bytes_per_second"], 0)
            allocates = row["kernel"] != "load" and not row["non_temporal"]
            self.assertEqual(row["bytes_per_second"] > 1.3 * row["useful_bytes_per_second"],
                             allocates)
        sizes = [point["bytes"] for point in peak["latency"]]
        self.assertEqual(sizes, sorted(set(sizes)))
        caches = [cache["bytes"] for cache in peak["caches"]]
        self.assertTrue(caches)
        self.assertEqual(caches, sorted(set(caches)))
        self.assertLess(caches[-1], sizes[-1])

    def test_it_keeps_within_its_memory_and_says_the_answer_first(self):
        text = self.limited()
        self.assertRegex(text, r"^One thread can load [\d.]+ [MG]B/s and copy ")
        self.assertIn("triad, non-temporal", text)
        self.assertIn("L1: ", text)
        self.assertNotRegex(text, r"(?m)^ *(16|32|256) MiB")
        [saved] = (self.dir / "cache/tare").iterdir()
        self.assertEqual(self.tare("report", saved).stdout.split("\n")[0], text.split("\n")[0])

    def test_it_keeps_to_its_processors(self):
        peak = self.tare_json("peak", "--quick", env=self.env, preexec_fn=one_processor)
        self.assertEqual({row["threads"] for row in peak["bandwidth"]}, {1})

    def test_the_home_directory_is_the_fallback(self):
        self.limited("--quick", XDG_CACHE_HOME="relative", HOME=self.dir)
        self.assertEqual(len(list((self.dir / ".cache/tare").iterdir())), 1)
        self.assertIn("HOME is not set", self.limited("--quick", XDG_CACHE_HOME=None, HOME=None))

    def test_memory_reuses_it_unless_it_is_damaged_or_was_cramped(self):
        def latency():
            done = self.tare("memory", "--", "true", env=self.env)
            self.assertEqual(done.returncode, 0, done.stderr)
            return self.tare_json("report")["peak"]["latency"]

        self.limited("--quick")
        first = latency()
        self.assertGreater(first[-1]["bytes"], 16 * MIB)
        self.assertEqual(latency(), first)
        [saved] = (self.dir / "cache/tare").iterdir()
        saved.write_bytes(saved.read_bytes()[:-9] + b"corrupted")
        self.assertNotEqual(latency(), first)
        self.assertEqual(self.tare("report", saved).returncode, 0)

    def test_bad_command_lines(self):
        self.assert_one_error(self.tare("peak", "--format", "xml"), 2, "xml", "json")
        self.assert_one_error(self.tare("peak", "extra"), 2, "extra")
