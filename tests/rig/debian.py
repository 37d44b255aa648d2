"""Fetches Debian's arm64 kernel, shell and libraries into a cache, without touching this system."""
import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import support

CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "tare"
GUEST_PACKAGES = ["linux-image-cloud-arm64", "busybox-static"]


class Unavailable(Exception):
    pass


def libraries():
    """The arm64 twins of the libraries that the build needs."""
    rows = (line.split() for line in (support.ROOT / "packages.txt").read_text().splitlines())
    return [row[0] for row in rows if "build" in row[1:] and row[0].endswith("-dev")]


def apt(state, tool, *arguments):
    options = {
        "APT::Architecture": "arm64",
        "APT::Architectures::": "arm64",
        "APT::Install-Recommends": "false",
        "Acquire::Languages": "none",
        "Debug::NoLocking": "true",
        "Dir::State": state,
        "Dir::State::status": state / "status",
        "Dir::Cache": state,
    }
    # The system's hooks are for its own cache: a container's would empty that one.
    (state / "apt.conf").write_text("#clear APT::Update::Post-Invoke;\n#clear APT::Architectures;\n"
                                    "#clear APT::Update::Post-Invoke-Success;\n")
    command = [tool, "-c", state / "apt.conf", *(f"-o{k}={v}" for k, v in options.items())]
    return subprocess.run([*command, *arguments], cwd=state / "archives", capture_output=True,
                          text=True, check=False)


def require(done):
    if done.returncode != 0:
        raise Unavailable(f"apt cannot fetch Debian's arm64 packages: {done.stderr.strip()[-300:]}")
    return done.stdout


def download(state):
    for directory in ("lists/partial", "archives/partial"):
        (state / directory).mkdir(parents=True)
    (state / "status").touch()
    apt(state, "apt-get", "update", "-qq")  # fails if any source lacks arm64, which is harmless
    needs = require(apt(state, "apt-cache", "depends", GUEST_PACKAGES[0])).split()
    kernel = needs[needs.index("Depends:") + 1] if "Depends:" in needs else GUEST_PACKAGES[0]
    require(apt(state, "apt-get", "install", "--download-only", "-y", "-qq", *libraries()))
    require(apt(state, "apt-get", "download", "-qq", kernel, *GUEST_PACKAGES[1:]))
    return sorted((state / "archives").glob("*.deb"))


def unpack(packages, root):
    for package in packages:
        subprocess.run(["dpkg-deb", "--extract", package, root], check=True)
    for modules in ("lib/modules", "usr/lib/modules"):
        shutil.rmtree(root / modules, ignore_errors=True)
    for link in [path for path in root.rglob("*") if path.is_symlink()]:
        target = link.readlink()
        if target.is_absolute():
            link.unlink()
            link.symlink_to(os.path.relpath(root / target.relative_to("/"), link.parent))


def sysroot():
    """The directory in which all of them are unpacked."""
    wanted = " ".join(libraries() + GUEST_PACKAGES)
    root = CACHE / f"arm64-{hashlib.sha256(wanted.encode()).hexdigest()[:12]}"
    if not root.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as work:
            unpack(download(Path(work) / "apt"), Path(work) / "root")
            if not root.exists():
                (Path(work) / "root").rename(root)
    return root


def source(name):
    """The directory of a source package's upstream code, from this system's own repositories."""
    root = CACHE / f"source-{name}"
    if root.exists():
        return root
    CACHE.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as work:
        state = Path(work)
        for directory in ("lists/partial", "archives/partial", "root"):
            (state / directory).mkdir(parents=True)
        (state / "status").touch()
        entries = subprocess.check_output(
            ["apt-get", "indextargets", "--no-release-info", "--format",
             "deb-src $(REPO_URI) $(RELEASE) $(COMPONENT)", "Created-By: Packages"], text=True)
        debians = {entry for entry in entries.splitlines() if "/debian/ " in entry}
        (state / "sources.list").write_text("\n".join(sorted(debians)) + "\n")
        lists = [f"-oDir::Etc::SourceList={state}/sources.list", "-oDir::Etc::SourceParts=-"]
        apt(state, "apt-get", *lists, "update", "-qq")
        done = apt(state, "apt-get", *lists, "source", "--download-only", "-qq", name)
        if done.returncode != 0:
            raise Unavailable(f"apt cannot fetch the source of {name}: {done.stderr.strip()[-300:]}")
        archive = next((state / "archives").glob("*.orig.tar.*z*"))
        subprocess.run(["tar", "xf", archive, "--strip-components=1", "-C", state / "root"], check=True)
        (state / "root").rename(root)
    return root
