#include "engine/core/processor.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>

#include "engine/core/switch.h"

struct processor processor;

void processor_probe(uint64_t hwcap2, bool baseline)
{
    unsigned a;
    unsigned b;
    unsigned c;
    unsigned d;

    if (baseline)
        return;
    __cpuid(0, a, b, c, d);
    processor.fast_loop = b == signature_AMD_ebx;
    __cpuid(1, a, b, c, d);
    processor.xsave = c & bit_OSXSAVE;
    processor.fsgsbase = hwcap2 & HWCAP2_FSGSBASE;
}

void save_vector_state(void *state, uint64_t features)
{
    if (features)
        __asm__ volatile("xsave64 (%0)"
                         :
                         : "r"(state), "a"(features), "d"(features >> 32)
                         : "memory");
    else
        __asm__ volatile("fxsave64 (%0)" : : "r"(state) : "memory");
}

bool restore_vector_state(const void *state, uint64_t features)
{
    return features ? guarded_xrstor(state, features) : guarded_fxrstor(state);
}

uint64_t read_fs_base(void)
{
    uint64_t base = 0;

    if (processor.fsgsbase)
        __asm__ volatile("rdfsbase %0" : "=r"(base));
    else
        sys(arch_prctl, ARCH_GET_FS, &base);
    return base;
}

void write_fs_base(uint64_t base)
{
    if (processor.fsgsbase)
        __asm__ volatile("wrfsbase %0" : : "r"(base) : "memory");
    else
        sys(arch_prctl, ARCH_SET_FS, base);
}
