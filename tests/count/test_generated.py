"""Generated code is never stale."""
from pathlib import Path

import exact
import support

# Versions 0 to 7 of a function have 2 to 9 instructions, and each is called 3,000 times.
ALL_VERSIONS = 3000 * sum(range(2, 10))


def generated_instructions(counted):
    return sum(function["instructions"] for function in counted.report["functions"]
               if function["module"] == "[generated]")


class Generated(exact.CasesTest):
    source = "generated.c"

    def expect(self, case, instructions, **options):
        def check(counted):
            self.assertEqual(generated_instructions(counted), instructions)

        self.case(case, modes=support.ENGINE_MODES, check=check, **options)

    def test_writable_and_executable(self):
        self.expect("writable_and_executable", ALL_VERSIONS)

    def test_protection_flips(self):
        self.expect("protection_flips", ALL_VERSIONS)

    def test_new_mapping_at_an_old_address(self):
        self.expect("new_mapping", ALL_VERSIONS)

    def test_second_writable_mapping(self):
        self.expect("second_mapping", ALL_VERSIONS)

    def test_written_by_a_system_call(self):
        self.expect("written_by_read", ALL_VERSIONS)

    def test_rewritten_by_another_thread(self):
        self.expect("rewritten_by_another_thread", ALL_VERSIONS)

    def test_block_that_rewrites_itself(self):
        self.expect("rewrites_itself", 3 * 2000)

    def test_patched_program(self):
        self.case("patched_program", calls={"leaf": 6000})

    def test_full_cache_loses_no_count(self):
        self.expect("much_code", 2 * 2 * 16384 * 3, calls={"leaf": 20000})

    def test_names_from_the_perf_map(self):
        counted = self.count(self.command("named"))
        Path(f"/tmp/perf-{counted.report['threads'][0]['pid']}.map").unlink()
        self.assertEqual(counted.calls("made at run time"), 3000)
        self.assertEqual(counted.instructions("made at run time"), 5 * 3000)
