#include "arm64/instruction.h"

#include "base/array.h"

enum access {
    NONE,
    LOAD,
    STORE,
    BOTH,
    BY_BIT_22, /* set for a load, clear for a store */
    BY_BIT_21, /* set for a store, clear for a load */
};

/* In both tables the first row that matches holds. */
static const struct {
    uint32_t mask, value;
    enum run_ending ending;
    uint32_t distance_bits;
} branches[] = {
    {0xfc000000, 0x14000000, ENDS_JUMP, 0x03ffffff},        /* b */
    {0xfc000000, 0x94000000, ENDS_CALL, 0x03ffffff},        /* bl */
    {0xff00000e, 0x5400000e, ENDS_JUMP, 0x00ffffe0},        /* b.al, b.nv */
    {0xff000000, 0x54000000, ENDS_CONDITIONAL, 0x00ffffe0}, /* b.cond, bc.cond */
    {0x7e000000, 0x34000000, ENDS_CONDITIONAL, 0x00ffffe0}, /* cbz, cbnz */
    {0x7e000000, 0x36000000, ENDS_CONDITIONAL, 0x0007ffe0}, /* tbz, tbnz */
    {0x7e000000, 0x74000000, ENDS_CONDITIONAL, 0x00003fe0}, /* cb<cond> */
    {0xfee00000, 0xd6000000, ENDS_INDIRECT_JUMP, 0},        /* br, braa */
    {0xfee00000, 0xd6200000, ENDS_INDIRECT_CALL, 0},        /* blr, blraa */
    {0xffe00000, 0xd6400000, ENDS_RETURN, 0},               /* ret, retaa */
    {0xffc0001f, 0x5500001f, ENDS_RETURN, 0},               /* retaasppc */
};

static const struct {
    uint32_t mask, value;
    enum access access;
    enum arm64_role role;
} others[] = {
    {0xffe0001f, 0xd4000001, NONE, ARM64_SYSTEM_CALL},     /* svc */
    {0xfffff0ff, 0xd503305f, NONE, ARM64_CLEAR_EXCLUSIVE}, /* clrex */
    {0xffffe01f, 0xd503201f, NONE, ARM64_PLAIN},           /* hints and barriers */
    {0xffffffe0, 0xd50b7420, STORE, ARM64_PLAIN},          /* dc zva */
    {0xffffffe0, 0xd50b7460, STORE, ARM64_PLAIN},          /* dc gva */
    {0xffffffe0, 0xd50b7480, STORE, ARM64_PLAIN},          /* dc gzva */
    {0xffe00000, 0xd5000000, NONE, ARM64_SYSTEM_WRITE},    /* msr, sys */

    {0xbfa00000, 0x08200000, BOTH, ARM64_PLAIN},            /* casp */
    {0x3fa00000, 0x08a00000, BOTH, ARM64_PLAIN},            /* cas */
    {0x3fc00000, 0x08400000, LOAD, ARM64_LOAD_EXCLUSIVE},   /* ldxr, ldxp */
    {0x3fc00000, 0x08000000, STORE, ARM64_STORE_EXCLUSIVE}, /* stxr, stxp */
    {0x3f000000, 0x08000000, BY_BIT_22, ARM64_PLAIN},       /* ldar, stlr */
    {0xbe000000, 0x0c000000, BY_BIT_22, ARM64_PLAIN},       /* ld1 to ld4, st1 to st4 */
    {0x3a000000, 0x28000000, BY_BIT_22, ARM64_PLAIN},       /* ldp, stp */

    {0xff000000, 0xd8000000, NONE, ARM64_PLAIN},      /* prfm of a literal */
    {0x3b000000, 0x18000000, LOAD, ARM64_PLAIN},      /* ldr of a literal */
    {0x3be00c00, 0x19c00400, STORE, ARM64_PLAIN},     /* setp, setm, sete */
    {0x3b200c00, 0x19000400, BOTH, ARM64_PLAIN},      /* cpyp, cpym, cpye */
    {0xff600c00, 0xd9600000, LOAD, ARM64_PLAIN},      /* ldg, ldgm */
    {0xff200000, 0xd9200000, STORE, ARM64_PLAIN},     /* stg and its kin */
    {0x3f200000, 0x19200000, BOTH, ARM64_PLAIN},      /* swpp and its kin */
    {0x3fa00c00, 0x19800000, LOAD, ARM64_PLAIN},      /* ldapurs */
    {0x3b000000, 0x19000000, BY_BIT_22, ARM64_PLAIN}, /* ldapur, stlur */

    {0x3f20ec00, 0x3820c000, LOAD, ARM64_PLAIN},      /* ldapr, ld64b */
    {0xffe0fc00, 0xf8209000, STORE, ARM64_PLAIN},     /* st64b */
    {0xffe0ec00, 0xf820a000, STORE, ARM64_PLAIN},     /* st64bv */
    {0x3b200c00, 0x38200000, BOTH, ARM64_PLAIN},      /* ldadd, swp and their kin */
    {0xff200400, 0xf8200400, LOAD, ARM64_PLAIN},      /* ldraa */
    {0xfec00000, 0xf8800000, NONE, ARM64_PLAIN},      /* prfm */
    {0x3e800000, 0x38800000, LOAD, ARM64_PLAIN},      /* ldrs */
    {0x3a000000, 0x38000000, BY_BIT_22, ARM64_PLAIN}, /* ldr, str */

    {0xffc08010, 0x85c00000, NONE, ARM64_PLAIN}, /* SVE's prefetches */
    {0xbfa08010, 0x84200000, NONE, ARM64_PLAIN},
    {0xfe60e010, 0x8400c000, NONE, ARM64_PLAIN},
    {0xbe60e010, 0x8400e000, NONE, ARM64_PLAIN},
    {0xffe08010, 0xc4608000, NONE, ARM64_PLAIN},
    {0xfe000000, 0xe4000000, STORE, ARM64_PLAIN},     /* SVE's stores */
    {0x9e000000, 0x84000000, LOAD, ARM64_PLAIN},      /* SVE's loads */
    {0xfe000000, 0xe0000000, BY_BIT_21, ARM64_PLAIN}, /* SME's tiles */
    {0xfe800000, 0xa0000000, BY_BIT_21, ARM64_PLAIN}, /* SME's groups of vectors */
};

static int64_t signed_field(uint32_t word, uint32_t bits)
{
    int64_t value = (word & bits) >> __builtin_ctz(bits);
    int64_t sign = INT64_C(1) << (__builtin_popcount(bits) - 1);

    return (value ^ sign) - sign;
}

static enum access settle(enum access access, uint32_t word)
{
    if (access == BY_BIT_22)
        return arm64_bits(word, 22, 22) ? LOAD : STORE;
    if (access == BY_BIT_21)
        return arm64_bits(word, 21, 21) ? STORE : LOAD;
    return access;
}

struct arm64_instruction arm64_decode(uint32_t word)
{
    for (size_t i = 0; i < LENGTH(branches); i++) {
        uint32_t bits = branches[i].distance_bits;

        if ((word & branches[i].mask) == branches[i].value)
            return (struct arm64_instruction){
                .ending = branches[i].ending,
                .distance = bits ? signed_field(word, bits) * (int64_t)ARM64_SIZE : 0,
                .distance_bits = bits};
    }
    for (size_t i = 0; i < LENGTH(others); i++) {
        if ((word & others[i].mask) != others[i].value)
            continue;
        enum access access = settle(others[i].access, word);
        return (struct arm64_instruction){
            .role = others[i].role, .load = access & LOAD, .store = access & STORE};
    }
    return (struct arm64_instruction){0};
}

/* adrp x16, page; ldr x17, [x16, offset]; add x16, x16, offset; [autia1716]; br x17 */
size_t arm64_slot_jump(const uint8_t *code, size_t size, uint64_t address, uint64_t *slot)
{
    const uint32_t authenticate = 0xd503219f, jump = 0xd61f0220;
    uint32_t words[ARM64_LONGEST_SLOT_JUMP / ARM64_SIZE] = {0};

    for (size_t i = 0; i < LENGTH(words) && (i + 1) * ARM64_SIZE <= size; i++)
        words[i] = arm64_word(code + i * ARM64_SIZE);
    size_t last = words[3] == authenticate ? 4 : 3;
    if ((words[0] & 0x9f00001f) != 0x90000010 || (words[1] & 0xffc003ff) != 0xf9400211 ||
        (words[2] & 0xffc003ff) != 0x91000210 || words[last] != jump)
        return 0;
    int64_t pages = signed_field(words[0], 0x00ffffe0) * 4 + arm64_bits(words[0], 30, 29);
    *slot = ((address >> 12) + (uint64_t)pages) << 12 | arm64_bits(words[2], 21, 10);
    return (last + 1) * ARM64_SIZE;
}
