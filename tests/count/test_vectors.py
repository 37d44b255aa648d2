"""Vector registers survive a first call, a system call and a signal, and operands are rewritten."""
import exact
import support

# The baseline mode stands for processors that have no AVX, and need not keep its state.
WITH_XSAVE = [mode for mode in support.ENGINE_MODES if "baseline" not in mode]


class Vectors(exact.CasesTest):
    source = "vectors.c"

    def test_sse_and_x87(self):
        self.case("sse", modes=support.ENGINE_MODES)

    def test_avx(self):
        support.need_cpu("avx")
        self.case("avx", modes=WITH_XSAVE)

    def test_avx512(self):
        support.need_cpu("avx512f")
        self.case("avx512", modes=WITH_XSAVE)

    def test_handler_changes_a_vector_register(self):
        self.case("changed_by_handler")

    def operands(self, case):
        for flags in ([], ["-no-pie"]):
            self.each_mode([support.build(self.source, *flags), case], modes=WITH_XSAVE)

    def test_vex_operands(self):
        support.need_cpu("avx2")
        support.need_cpu("bmi2")
        self.operands("vex_operands")

    def test_evex_operands(self):
        support.need_cpu("avx512f")
        self.operands("evex_operands")
