"""Away from the checkout, an ordinary user can count a program and link libtare."""
import re
import tarfile

import support

USER_PROGRAM = """#include <tare.h>
int main(void)
{
    struct tare_region *region = tare_region_get("installed");
    tare_begin(region);
    tare_end(region);
    return 0;
}
"""
USER_PROJECT = """cmake_minimum_required(VERSION 3.20)
project(user C)
find_package(tare 0.1 REQUIRED)
foreach(library tare static)
  add_executable(with_${library} user.c)
  target_link_libraries(with_${library} PRIVATE tare::${library})
endforeach()
"""
BUILD_TIMEOUT = 1800


class Installed(support.TestCase):
    def succeed(self, *command, **options):
        done = self.run_command(command, timeout=BUILD_TIMEOUT, **options)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        return done.stdout

    def as_user(self, *command, **env):
        env = {"HOME": self.dir, "PATH": "/usr/bin:/bin", **env}
        return self.succeed(*command, user=True, confined=True, env=env)

    def check_tree(self, prefix):
        tare = prefix / "bin" / "tare"
        self.as_user(tare, "count", "--", support.build("threads.c"), "parallel", 10)
        self.assertIn("leaf", self.as_user(tare, "report", "--top", 0))

        for pattern in ("include/tare.hpp", "share/bash-completion/completions/tare",
                        "share/doc/tare/THIRD-PARTY.md"):
            self.assertTrue((prefix / pattern).is_file(), pattern)
        pages = [page.name.removesuffix(".gz") for page in prefix.glob("share/man/man[13]/*")]
        self.assertCountEqual(pages, [page.stem for page in (support.ROOT / "man").glob("*.scd")])

        for program in self.link_programs(prefix):
            self.as_user(program, TARE_OUTPUT=f"{program}.tare")
            self.assertIn("installed", self.as_user(tare, "report", f"{program}.tare"))

    def link_programs(self, prefix):
        support.need("pkg-config", "cmake", "make")
        (self.dir / "user.c").write_text(USER_PROGRAM)
        (self.dir / "CMakeLists.txt").write_text(USER_PROJECT)
        found_in = next(prefix.rglob("tare.pc")).parent
        flags = self.as_user("pkg-config", "--cflags", "--libs", "tare", PKG_CONFIG_PATH=found_in)
        self.as_user("gcc", "user.c", *flags.split(), f"-Wl,-rpath,{found_in.parent}", "-o", "user")
        self.as_user("cmake", "-B", "linked", f"-DCMAKE_PREFIX_PATH={prefix}")
        self.as_user("cmake", "--build", "linked")
        return [self.dir / name for name in ("user", "linked/with_tare", "linked/with_static")]

    def check_package(self, package):
        depends = self.succeed("dpkg-deb", "--field", package, "Depends")
        names = set(re.findall(r"(?:^|, )([\w.+-]+)", depends))
        self.assertLessEqual({"libc6", "libzstd1", "libmicrohttpd12", "libpfm4"}, names)
        self.succeed("dpkg-query", "--status", *names)
        self.assertIn("libtare 0 tare (>=", self.succeed("dpkg-deb", "--info", package, "shlibs"))
        self.assertIn("ldconfig", self.succeed("dpkg-deb", "--info", package, "postinst"))
        self.succeed("dpkg-deb", "--extract", package, "unpacked")
        self.assertIn("MIT", (self.dir / "unpacked/usr/share/doc/tare/copyright").read_text())
        self.check_tree(self.dir / "unpacked" / "usr")

    def clone(self):
        support.need("git", "scdoc")
        if not (support.ROOT / ".git").exists():
            self.skipTest("this is not a git checkout")
        self.succeed("git", "clone", "--quiet", "--depth=1", support.ROOT.as_uri(), "clone")

    def test_package_of_this_build(self):
        support.need("dpkg-shlibdeps", "file", "scdoc")
        support.need_plain_build("a sanitized libtare links only into sanitized programs")
        self.succeed("cpack", "--config", support.TARE.parents[1] / "CPackConfig.cmake")
        self.check_package(next(self.dir.glob("tare_*.deb")))

    @support.slow
    def test_dev_package(self):
        self.clone()
        made = self.succeed("clone/dev", "package", env={"TARE_BUILD_DIR": None}).splitlines()
        self.check_package(next(name for name in made if name.endswith(".deb")))
        with tarfile.open(next(name for name in made if name.endswith(".tar.gz"))) as archive:
            archived = [name.split("/", 1)[1] for name in archive.getnames()]
        self.assertCountEqual(archived, self.succeed("git", "-C", "clone", "ls-files").splitlines())

    @support.slow
    def test_install_from_a_clone_then_move(self):
        self.clone()
        self.succeed("cmake", "-G", "Ninja", "-S", "clone", "-B", "clone/build", "-DBUILD_TESTING=OFF")
        self.succeed("cmake", "--build", "clone/build")
        self.succeed("cmake", "--install", "clone/build", "--prefix", self.dir / "first")
        self.succeed("rm", "-r", "clone")
        self.check_tree((self.dir / "first").rename(self.dir / "moved"))
