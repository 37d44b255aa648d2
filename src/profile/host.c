/* Notes what a profile was measured on, so that a comparison can name what differs. */
#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "profile/profile.h"

#ifdef __x86_64__
#include <cpuid.h>

/* Not /proc/cpuinfo: reading that can wait for every core to report its frequency. */
static void note_processor(struct profile *profile)
{
    enum {
        FIRST_BRAND_LEAF = 2,
        BRAND_LEAVES = 3
    };
    unsigned words[4 * BRAND_LEAVES + 1] = {0};
    for (size_t i = 0; i < BRAND_LEAVES; i++)
        __cpuid(0x80000000U + FIRST_BRAND_LEAF + (unsigned)i, words[4 * i], words[4 * i + 1],
                words[4 * i + 2], words[4 * i + 3]);
    char brand[sizeof words];
    memcpy(brand, words, sizeof brand);
    for (size_t end = strlen(brand); end && isspace((unsigned char)brand[end - 1]); end--)
        brand[end - 1] = '\0';
    profile_set_fact(profile, "processor", brand + strspn(brand, " "));
}
#else
static void note_processor(struct profile *profile)
{
    FILE *file = fopen("/sys/devices/system/cpu/cpu0/regs/identification/midr_el1", "re");
    if (!file)
        return;
    char identification[32];
    if (fscanf(file, "%31s", identification) == 1)
        profile_set_fact(profile, "processor", identification);
    fclose(file);
}
#endif

void profile_start(struct profile *profile, const char *kind, char *const *command)
{
    *profile = (struct profile){0};
    profile->kind = arena_strdup(&profile->arena, kind);
    for (; command && *command; command++)
        array_push(&profile->command, arena_strdup(&profile->arena, *command));
    profile_set_environment(profile, environ);
    note_processor(profile);

    char libc[64];
    if (confstr(_CS_GNU_LIBC_VERSION, libc, sizeof libc))
        profile_set_fact(profile, "libc", libc);
    struct utsname system;
    if (uname(&system) == 0) {
        profile_set_fact(profile, "architecture", system.machine);
        profile_set_fact(profile, "kernel", system.release);
    }
}
