"""Real programs give native results."""
import shutil
import socket
import time

import support

WORKLOADS = support.ROOT / "bench" / "workloads"
GIT_ENVIRONMENT = {
    f"GIT_{role}_{name}": value
    for role in ("AUTHOR", "COMMITTER")
    for name, value in (("NAME", "test"), ("EMAIL", "test@example.com"), ("DATE", "@1 +0000"))
} | {"GIT_CONFIG_GLOBAL": "/dev/null"}


class RealPrograms(support.TestCase):
    def shell(self, script, **options):
        counted = self.count_like_native(["sh", "-ec", script], **options)
        self.assertTrue(counted.stdout)
        self.assertFalse(counted.report["partial"], counted.report["warnings"])
        return counted

    def test_pipeline(self):
        self.shell("seq 50000 | sort -r | sed s/1/x/ | head -20000 | sha256sum; yes | head -1")

    def test_make_with_gcc(self):
        support.need("make")
        shutil.copy(support.ROOT / "examples" / "primes.c", self.dir)
        shutil.copy(support.PROGRAMS / "plugin.c", self.dir)
        (self.dir / "Makefile").write_text("CFLAGS = -O2\nprimes: primes.o plugin.o\n")
        counted = self.shell("make -B -s -j2 CC=gcc; sha256sum primes; ./primes")
        self.assertTrue(any(f["module"].endswith("cc1") for f in counted.report["functions"]))

    def test_git(self):
        support.need("git")
        self.shell("""rm -rf repository; git init -q -b main repository; cd repository
                      for n in 1 2 3; do seq $n 3000 >file$n; git add .; git commit -qm $n; done
                      git gc -q; git fsck; git log --stat; git grep -c 99""", env=GIT_ENVIRONMENT)

    def test_threaded_xz(self):
        support.need("xz")
        counted = self.shell("seq 400000 | xz -1 -T2 --block-size=256KiB | sha256sum")
        threads = counted.report["threads"]
        self.assertTrue(any(thread["tid"] != thread["pid"] for thread in threads))

    def test_luajit(self):
        support.need("luajit")
        self.count_like_native(["luajit", WORKLOADS / "work.lua"])

    @support.slow
    def test_go_starts_commands(self):
        support.need("go")
        built = self.run_command(["go", "build", support.PROGRAMS / "commands.go"],
                                 env={"GOCACHE": self.dir / "cache"})
        self.assertEqual(built.returncode, 0, built.stderr)
        self.assertEqual(self.count_like_native(["./commands"]).calls("main.leaf"), 20_000_000)

    @support.slow
    def test_node(self):
        support.need("node")
        self.count_like_native(["node", WORKLOADS / "work.js"])

    @support.slow
    def test_java(self):
        support.need("java")
        self.count_like_native(["java", WORKLOADS / "Work.java"])

    @support.slow
    def test_redis_under_load(self):
        support.need("redis-server", "redis-benchmark", "redis-cli")
        with socket.create_server(("127.0.0.1", 0)) as placeholder:
            port = placeholder.getsockname()[1]
        server = self.start_command([support.TARE, "count", "--", "redis-server", "--port", port,
                                     "--bind", "127.0.0.1", "--logfile", "log"])
        address = ["-h", "127.0.0.1", "-p", port]

        def ask(*words):
            return self.run_command(["redis-cli", *address, *words]).stdout.strip()

        deadline = time.monotonic() + 30
        while ask("ping") != "PONG":
            self.assertLess(time.monotonic(), deadline, "redis-server did not start")
            time.sleep(0.05)
        self.run_command(["redis-benchmark", *address, "-n", 50000, "-c", 10, "incr", "hits"])
        self.assertEqual(ask("bgsave"), "Background saving started")
        self.assertEqual(ask("get", "hits"), "50000")
        ask("shutdown")
        self.assertEqual(server.wait(support.TIMEOUT), 0)
        counted = self.tare_json("report")
        self.assertIn(50000, [f["calls"] for f in counted["functions"] if f["name"] == "incrCommand"])
