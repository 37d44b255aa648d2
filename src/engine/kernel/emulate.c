#include "engine/kernel/emulate.h"

#include "engine/core/switch.h"
#include "engine/kernel/signals.h"
#include "engine/pin/pin.h"
#include "engine/pmu/pmu.h"

bool is_emulated(ZydisMnemonic mnemonic)
{
    return mnemonic == ZYDIS_MNEMONIC_RDPMC || (pinned && pin_emulates(mnemonic));
}

static bool emulate_rdpmc(struct thread *thread)
{
    uint64_t value = 0;

    if (!pmu_read_counter((uint32_t)thread->registers[RCX], &value) &&
        !guarded_rdpmc((uint32_t)thread->registers[RCX], &value)) {
        raise_fault(thread, SIGSEGV, SI_KERNEL, 0);
        return false;
    }
    thread->registers[RAX] = (uint32_t)value;
    thread->registers[RDX] = value >> 32;
    return true;
}

bool emulate_instruction(struct thread *thread, const uint8_t *code, unsigned length)
{
    if (code[length - 1] == 0x33)
        return emulate_rdpmc(thread);
    pin_emulate(thread, code, length);
    return true;
}
