"""Boots an arm64 kernel under QEMU, whose emulated PMU the kernel's real driver runs."""
import os
import re
import shlex
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

import support

TOOLS = ["qemu-system-aarch64", "aarch64-linux-gnu-gcc", "cpio", "apt-get", "cmake", "ninja"]
# With -icount, time is instructions, so a run is the same however busy the host is.
QEMU = ("qemu-system-aarch64 -M virt -cpu neoverse-n1 -smp 1 -m 512 -icount shift=0,sleep=off "
        "-nic none -display none -monitor none -serial stdio -no-reboot").split()
# Without page-table isolation, which either option brings in, single-stepping is faster.
KERNEL_OPTIONS = ("console=ttyAMA0 quiet loglevel=0 panic=-1 cryptomgr.notests "
                  "mitigations=off nokaslr "
                  "sysctl.kernel.perf_event_paranoid=2 sysctl.kernel.perf_user_access=1")
INIT = """#!/bin/busybox sh
/bin/busybox --install -s /bin
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir /dev/shm
chmod 1777 /tmp /dev/shm
export PATH=/bin
job() {
    cd "$(mktemp -d)" && chmod 777 .
    echo "@@ begin $1"
    timeout 30 su "$2" -c "$3" </dev/null >/tmp/output 2>&1
    status=$?
    cat /tmp/output
    echo "@@ end $status"
}
"""
USERS = "root:x:0:0::/tmp:/bin/sh\nnobody:x:65534:65534::/tmp:/bin/sh\n"


@dataclass
class Outcome:
    status: int
    output: str


def check(command, **options):
    done = support.run(command, timeout=900, **options)
    assert done.returncode == 0, f"{command[0]} failed:\n{done.stdout[-6000:]}{done.stderr}"
    return done.stdout


def cross_build(sysroot, directory):
    """Builds all of tare but the translator, and tests/pmu, in a directory for this sysroot."""
    build = directory / sysroot.name
    ccache = ["-DCMAKE_C_COMPILER_LAUNCHER=ccache"] if shutil.which("ccache") else []
    check(["cmake", "-G", "Ninja", "-S", support.ROOT, "-B", build, f"-DCMAKE_SYSROOT={sysroot}",
           f"-DCMAKE_TOOLCHAIN_FILE={Path(__file__).with_name('toolchain.cmake')}",
           "-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=-O1", *ccache])
    check(["cmake", "--build", build, "-j", len(os.sched_getaffinity(0))])
    return build


def first_of(sysroot, *patterns):
    return next((path for pattern in patterns for path in sorted(sysroot.glob(pattern))), None)


def add_libraries(program, sysroot, root):
    listing = check(["aarch64-linux-gnu-readelf", "--dynamic", program])
    for name in re.findall(r"NEEDED.*\[(.*)\]", listing):
        library = first_of(sysroot, f"lib/*-gnu/{name}", f"usr/lib/*-gnu/{name}")
        if library and not (root / "lib" / name).exists():
            shutil.copy(library, root / "lib" / name)
            add_libraries(library, sysroot, root)


def make_image(root, sysroot, programs, jobs):
    for directory in ("bin", "lib", "etc", "proc", "sys", "dev", "tmp"):
        (root / directory).mkdir(parents=True)
    for program in [*programs, first_of(sysroot, "bin/busybox", "usr/bin/busybox")]:
        shutil.copy(program, root / "bin")
        add_libraries(program, sysroot, root)
    lines = [shlex.join(["job", str(number), *job]) for number, job in enumerate(jobs)]
    (root / "init").write_text(INIT + "\n".join([*lines, "poweroff -f\n"]))
    (root / "etc/passwd").write_text(USERS)
    paths = [root, *sorted(root.rglob("*"))]
    for path in paths:
        path.chmod(0o755)
    image = root.with_suffix(".cpio")
    check(["cpio", "--create", "--quiet", "--format=newc", "--owner=0:0", f"--file={image}"],
          input="\n".join(str(path.relative_to(root)) for path in paths), cwd=root)
    return image


def run(sysroot, programs, jobs):
    """Runs each job, a user and a shell command, with the programs in its PATH. One boot."""
    image = make_image(support.scratch() / "guest", sysroot, programs, jobs)
    console = check([*QEMU, "-kernel", first_of(sysroot, "boot/vmlinuz-*"), "-initrd", image,
                     "-append", KERNEL_OPTIONS])
    found = re.findall(r"^@@ begin \d+\n(.*?)@@ end (\d+)$", console, re.S | re.M)
    assert len(found) == len(jobs), f"the guest did not finish:\n{console[-3000:]}"
    return {job: Outcome(int(status), output) for job, (output, status) in zip(jobs, found)}
