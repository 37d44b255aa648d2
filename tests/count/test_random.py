"""Random programs give the same registers, flags, memory and counts natively and translated."""
import exact
import random_program
import support

SEEDS = range(240 if support.FULL else 24)


class Random(exact.TestCase):
    def build(self, seed, passes):
        source = self.dir / f"seed{seed}_passes{passes}.S"
        source.write_text(random_program.source(seed, passes))
        return support.build(source, *random_program.link_flags(seed))

    def test_short_runs_equal_the_oracle(self):
        for seed in SEEDS:
            with self.subTest(seed=seed):
                program = self.build(seed, 6)
                oracle = self.count_like_native([program], "--step")
                self.each_mode([program], lambda counted: self.assert_same_counts(counted, oracle))

    def test_long_runs_count_the_same_in_every_mode(self):
        """Too long to step, so the modes, which recompile at different times, check each other."""
        for seed in SEEDS:
            with self.subTest(seed=seed):
                program = self.build(seed, exact.HOT)
                first = self.count_like_native([program])
                self.each_mode([program], lambda counted: self.assert_same_counts(counted, first),
                               modes=["hot=1", "baseline", "cache=262144"])

    @support.slow
    def test_runs_that_become_hot_equal_the_oracle(self):
        for seed in (4, 5, 7):
            with self.subTest(seed=seed):
                program = self.build(seed, 1500)
                oracle = self.count_like_native([program], "--step", timeout=600)
                self.each_mode([program], lambda counted: self.assert_same_counts(counted, oracle))
