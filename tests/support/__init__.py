"""What the end-to-end tests share: building programs, running them and reading tare's JSON.

    class Example(support.TestCase):
        def test_calls(self):
            counted = self.count_like_native([support.build("threads.c"), "leaf"])
            self.assertEqual(counted.calls("leaf"), 1000)

Each test has an empty directory, self.dir, where its commands run.
"""
import atexit
import functools
import json
import os
import shutil
import signal
import subprocess
import tempfile
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAMS = ROOT / "tests" / "programs"
TARE = Path(os.environ.get("TARE", ROOT / "build" / "bin" / "tare")).resolve()
FULL = os.environ.get("TARE_TEST_FULL") == "1"
NOBODY = 65534
TIMEOUT = 120
NEEDS_PLAIN_BUILD = "needs a plain build"

# Values of TARE_ENGINE_OPTIONS that between them reach each of the translator's code paths.
ENGINE_MODES = ("", "hot=1", "baseline", "baseline,hot=1", "cache=262144", "cache=262144,hot=1")

slow = unittest.skipUnless(FULL, "slow: run ./dev test --full")


def need(*programs):
    """Skips the running test unless the programs are installed."""
    for program in programs:
        if not shutil.which(program):
            raise unittest.SkipTest(f"{program} is not installed: run ./dev deps")


def need_plain_build(reason):
    """Skips the running test if tare is sanitized. CI repeats such tests on a plain build."""
    if b"__asan_init" in TARE.read_bytes():
        raise unittest.SkipTest(f"{NEEDS_PLAIN_BUILD}: {reason}")


@functools.cache
def cpu_flags():
    lines = Path("/proc/cpuinfo").read_text().splitlines()
    return set(next((line for line in lines if line.startswith("flags")), "").split())


def need_cpu(flag):
    if flag not in cpu_flags():
        raise unittest.SkipTest(f"this processor has no {flag}")


@functools.cache
def scratch():
    """A directory that every user can read, and that lasts as long as this process."""
    path = Path(tempfile.mkdtemp(prefix="tare-test-")).resolve()
    path.chmod(0o755)
    atexit.register(shutil.rmtree, path, ignore_errors=True)
    return path


@functools.cache
def build(source, *flags, compiler=None):
    """Compiles a file of tests/programs, or any absolute path, once. Returns the program's path.

    Assembly (.S) is linked static and without libc.
    """
    source = PROGRAMS / source
    compiler = compiler or ("g++" if source.suffix == ".cpp" else "gcc")
    need(compiler)
    if source.suffix == ".S":
        defaults = ["-nostdlib", "-static", "-Wl,--build-id,-z,noexecstack"]
    else:
        defaults = ["-O2", "-g", "-D_GNU_SOURCE", "-pthread", "-Wall", "-Wextra", "-Wconversion"]
    directory = Path(tempfile.mkdtemp(dir=scratch()))
    directory.chmod(0o755)
    output = directory / source.stem
    command = [compiler, *defaults, f"-I{PROGRAMS}", source, *flags, "-o", output]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise AssertionError(f"cannot build {source}:\n{done.stderr}")
    output.chmod(0o755)
    return output


@functools.cache
def public_tare():
    """A copy of tare that any user can run, wherever the build directory is."""
    copy = scratch() / "moved"
    for part in ("bin", "libexec", "lib", "share"):
        if (TARE.parents[1] / part).is_dir():
            shutil.copytree(TARE.parents[1] / part, copy / part, symlinks=True)
    for path in [copy, *copy.rglob("*")]:
        path.chmod(0o755)
    return copy / "bin" / "tare"


def shell_status(returncode):
    return 128 - returncode if returncode < 0 else returncode


def end_session(process):
    """Kills a process that was started in a session of its own, with all its group."""
    try:
        os.killpg(process.pid, signal.SIGKILL)
    except ProcessLookupError:
        pass
    process.wait()


def start(command, *, env=None, user=False, confined=False, **options):
    """Starts a command in a session of its own, by default with its output in pipes.

    env       is added to the environment; a value of None removes the variable
    user      runs it as an ordinary user, even if the tests run as root
    confined  refuses it perf_event_open, ptrace and personality, as containers do
    """
    if confined:
        command = [build(ROOT / "tests" / "support" / "confine.c"), *command]
        # A sanitized tare's leak check needs ptrace.
        env = {"ASAN_OPTIONS": "detect_leaks=0", **(env or {})}
    if user and os.geteuid() == 0:
        options.update(user=NOBODY, group=NOBODY, extra_groups=[])
    environment = {**os.environ, **(env or {})}
    defaults = {
        "stdin": subprocess.DEVNULL,
        "stdout": subprocess.PIPE,
        "stderr": subprocess.PIPE,
        "encoding": "utf-8",
        "errors": "surrogateescape",
        "start_new_session": True,
        "env": {name: str(value) for name, value in environment.items() if value is not None},
    }
    return subprocess.Popen([str(word) for word in command], **{**defaults, **options})


def run(command, *, input=None, timeout=TIMEOUT, **options):
    """Runs a command to its end. The return code is as a shell gives it: 128+N for signal N."""
    if input is not None:
        options["stdin"] = subprocess.PIPE
    with start(command, **options) as process:
        try:
            stdout, stderr = process.communicate(input, timeout)
        except BaseException:
            end_session(process)
            raise
    return subprocess.CompletedProcess(command, shell_status(process.returncode), stdout, stderr)


class Counted:
    """A finished `tare count`: its returncode, stdout, stderr, profile (a path) and JSON report."""

    def __init__(self, done, profile, report):
        self.returncode, self.stdout, self.stderr = done.returncode, done.stdout, done.stderr
        self.profile, self.report = profile, report

    def total(self, name="instructions"):
        return self.report["totals"][name]["value"]

    def functions(self, name):
        return [function for function in self.report["functions"] if function["name"] == name]

    def function(self, name):
        found = self.functions(name)
        assert len(found) == 1, f"the profile has {len(found)} functions named {name}"
        return found[0]

    def calls(self, name):
        return self.function(name)["calls"]

    def instructions(self, name):
        return self.function(name)["instructions"]


class TestCase(unittest.TestCase):
    maxDiff = 4000

    def setUp(self):
        self.dir = Path(tempfile.mkdtemp(dir=scratch()))
        self.dir.chmod(0o777)
        self.addCleanup(shutil.rmtree, self.dir, ignore_errors=True)

    def run_command(self, command, **options):
        return run(command, **{"cwd": self.dir, **options})

    def start_command(self, command, **options):
        """Starts a command that is killed, if need be, when the test ends."""
        process = start(command, **{"cwd": self.dir, **options})
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(end_session, process)
        return process

    def tare(self, *arguments, **options):
        program = public_tare() if options.get("user") else TARE
        return self.run_command([program, *arguments], **options)

    def tare_json(self, *arguments, **options):
        done = self.tare(*arguments, "--format", "json", **options)
        self.assertEqual(done.returncode, 0, done.stderr)
        return json.loads(done.stdout)

    def counted(self, done, profile):
        self.assertTrue(profile.exists(), f"no profile; status {done.returncode}:\n{done.stderr}")
        return Counted(done, profile, self.tare_json("report", profile))

    def count(self, command, *flags, engine="", env=None, output="count.tare", **options):
        """Runs `tare count FLAGS -- COMMAND` with TARE_ENGINE_OPTIONS=engine."""
        profile = self.dir / output
        profile.unlink(missing_ok=True)
        env = {"TARE_ENGINE_OPTIONS": engine or None, **(env or {})}
        done = self.tare("count", *flags, "-o", profile, "--", *command, env=env, **options)
        return self.counted(done, profile)

    def count_like_native(self, command, *flags, engine="", status=0, **options):
        """Counts a command, and checks that its output and status are those of a native run."""
        native = self.run_command(command, **options)
        self.assertEqual(native.returncode, status, f"natively:\n{native.stdout}{native.stderr}")
        counted = self.count(command, *flags, engine=engine, **options)
        self.assertEqual(counted.returncode, status, counted.stderr)
        self.assertEqual(counted.stdout, native.stdout, counted.stderr)
        return counted

    def assert_one_error(self, done, status, *words):
        """The command failed with this status and one line that has all the words."""
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertEqual(len(done.stderr.splitlines()), 1, done.stderr)
        for word in words:
            self.assertIn(str(word), done.stderr)
