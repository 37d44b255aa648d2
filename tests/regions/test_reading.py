"""tare regions, tare serve, and libtare's files in report and diff."""
import csv
import fcntl
import io
import json
import os
import random
import re
import struct
import subprocess
import time
import urllib.parse
import urllib.request

import libtare
import support
from libtare import by_name

SAMPLE = support.ROOT / "tests" / "samples" / "regions-1.tare"


def fetch(url):
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url, timeout=30) as reply:
        return reply.read().decode()


class Live(libtare.TestCase):
    def service(self, passes, **options):
        process = self.start_command([libtare.build(), "service", passes], stdin=subprocess.PIPE, **options)
        self.assertEqual(process.stdout.readline(), "ready\n")
        return process

    def test_totals_grow_as_threads_end(self):
        service = self.service(5, user=True, confined=True)
        for passes in (5, 6, 7):
            regions = by_name(self.tare_json("regions", service.pid, "-o", "saved", user=True))
            self.assertEqual(regions["shared"]["passes"], passes)
            print(file=service.stdin, flush=True)
            service.stdout.readline()
        self.assertEqual(by_name(self.tare_json("report", "saved")), regions)

    def test_names_stay_text(self):
        pid = self.service(1).pid
        self.assertIn(libtare.ODD_NAME, by_name(self.tare_json("regions", pid)))
        self.assertNotIn("\x1b", self.tare("regions", pid).stdout)
        rows = csv.DictReader(io.StringIO(self.tare("regions", pid, "--format", "csv").stdout))
        self.assertEqual({row["region"][:2] for row in rows}, {"sh", "'="})

    def test_other_users_are_refused(self):
        if os.geteuid():
            self.skipTest("needs root, to be two users")
        self.assert_one_error(self.tare("regions", self.service(1).pid, user=True), 2, "Permission denied")

    def test_watch_ends_with_the_process(self):
        service = self.service(1)
        watch = self.start_command([support.TARE, "regions", "--watch", "--interval=0.05", service.pid])
        self.assertIn("2 passes", watch.stdout.readline())
        service.communicate()
        watch.communicate(timeout=60)
        self.assertEqual(watch.returncode, 0)
        self.assert_one_error(self.tare("regions", service.pid), 2, "no process")

    def test_corrupt_and_shrinkable_segments(self):
        fd = os.memfd_create("tare-regions", os.MFD_ALLOW_SEALING)
        self.addCleanup(os.close, fd)
        os.ftruncate(fd, 1 << 20)
        self.assert_one_error(self.tare("regions", os.getpid()), 2, "corrupt")
        fcntl.fcntl(fd, fcntl.F_ADD_SEALS, fcntl.F_SEAL_SHRINK)
        noise = random.Random(1)
        for counters in (0, 7, 15, 16, 2**32 - 1):
            header = struct.pack("8sIIII", b"TARELIVE", 1, os.getpid(), counters, counters)
            words = noise.choices([0, 0, 1, 2**64 - 1], k=100_000)
            os.pwrite(fd, header + struct.pack("100000Q", *words), 0)
            self.assertIn(self.tare("regions", os.getpid()).returncode, (0, 2))

    def test_prometheus_adds_up_three_processes(self):
        support.need("prometheus", "promtool")
        pids = "|".join(str(self.service(passes).pid) for passes in (100, 20, 3))
        server = self.start_command([support.TARE, "serve", "--listen", "127.0.0.1:0"])
        address = re.search(r"127.0.0.1:\d+", server.stdout.readline())[0]
        self.assert_one_error(self.tare("serve", "--listen", address), 2, "in use")
        checked = self.run_command(["promtool", "check", "metrics"], input=fetch(f"http://{address}/metrics"))
        self.assertEqual(checked.returncode, 0, checked.stderr)

        (self.dir / "config").write_text(json.dumps({"scrape_configs": [
            {"job_name": "tare", "scrape_interval": "1s", "static_configs": [{"targets": [address]}]}]}))
        prometheus = self.start_command(["prometheus", "--config.file=config", "--storage.tsdb.path=data",
                                         "--web.listen-address=127.0.0.1:0"])
        own = None
        for line in prometheus.stderr:
            own = own or re.search(r'"Listening on" address=(127.0.0.1:\d+)', line)
            if own and "ready to receive" in line:
                break
        query = urllib.parse.quote(f'sum(tare_region_passes_total{{region="shared",pid=~"{pids}"}})')
        for _ in range(300):
            if result := json.loads(fetch(f"http://{own[1]}/api/v1/query?query={query}"))["data"]["result"]:
                break
            time.sleep(0.2)
        self.assertEqual([row["value"][1] for row in result], ["123"])
        server.terminate()
        self.assertEqual(server.wait(), 0)


class Files(libtare.TestCase):
    def test_the_stored_sample(self):
        inner = by_name(self.tare_json("report", SAMPLE))["inner"]
        self.assertEqual((inner["passes"], inner["counters"]["page_faults"]["sum"]), (100, 30))
        self.assertAlmostEqual(sum(kind["spread"] for kind in inner["counters"]["seconds"]["by_kind"].values()), 1)

    def test_damage_is_named(self):
        whole = SAMPLE.read_bytes()
        for content, word in ((whole[:-1], "cut off"), (whole[:-1] + b"?", "checksum"),
                              (whole[:8] + b"\2" + whole[9:], "newer")):
            (self.dir / "bad").write_bytes(content)
            self.assert_one_error(self.tare("report", "bad"), 2, word)

    def test_diff_and_its_gate(self):
        self.unsanitized()
        for name, size in (("old", 1000), ("new", 1100)):
            self.measure(program=libtare.build("regions_scope.cpp", "-ltare-alloc", f"-DSIZE={size}"), output=name)
        compared = by_name(self.tare_json("diff", "old", "new"))["scope"]["per_pass"]["allocated_bytes"]
        self.assertEqual((compared["old"]["value"], compared["new"]["value"]), (1000, 1100))
        for limit, status in (("scope:allocated_bytes=10%", 0), ("scope:allocated_bytes=9%", 1),
                              ("allocated_bytes=9%", 1), ("absent:seconds=1%", 2)):
            self.assertEqual(self.tare("diff", "old", "new", "--fail-above", limit).returncode, status, limit)
        for form in ("text", "markdown", "html"):
            self.assertIn("1,100", self.tare("diff", "old", "new", "--format", form).stdout)


class Example(libtare.TestCase):
    def test_the_walk_through_finds_the_faults(self):
        self.unsanitized()
        service = self.start_command([libtare.build(support.ROOT / "examples" / "service.c"), 0])
        url = service.stdout.readline().strip()
        for page in range(100):
            fetch(f"{url}{page}")
        regions = by_name(self.tare_json("regions", service.pid))
        self.assertEqual([regions[name]["passes"] for name in ("request", "render")], [100, 100])
        self.assertGreaterEqual(regions["render"]["counters"]["page_faults"]["p99"], 4)
        self.assertEqual(regions["render"]["counters"]["page_faults"]["p50"], 0)
