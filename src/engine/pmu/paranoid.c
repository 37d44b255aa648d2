/* PAPI gives up without trying an event if kernel.perf_event_paranoid is 3, as on stock Debian.
 * A process that has loaded it reads 2 instead, which is what the virtual PMU allows. */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "engine/core/mappings.h"
#include "engine/core/recorder.h"
#include "engine/pmu/page.h"
#include "engine/pmu/pmu.h"

#define SETTING "/proc/sys/kernel/perf_event_paranoid"
#define PAPI "/libpapi."

static bool is_papi(const char *path)
{
    for (size_t left = strlen(path); left >= sizeof PAPI; left--)
        if (memcmp(path++, PAPI, sizeof PAPI - 1) == 0)
            return true;
    return false;
}

static bool has_loaded_papi(void)
{
    bool found = false;

    engine_lock();
    for (const struct mapping *mapping = mapping_from(0); mapping && !found;
         mapping = mapping_from(mapping->end))
        found = mapping->source && is_papi(mapping->source->path);
    engine_unlock();
    return found;
}

void pmu_notice_path(const struct call *call, const char *path, long result)
{
    char level = 0;
    long stand_in;

    if ((call->number != SYS_open && call->number != SYS_openat) || result < 0 ||
        !same_text(path, SETTING) || !ledger->pmu.code_count ||
        (sys(fcntl, result, F_GETFL) & O_ACCMODE) != O_RDONLY)
        return;
    sys(pread64, result, &level, 1, 0);
    stand_in =
        level == '3' && has_loaded_papi() ? memory_file("paranoid", MFD_CLOEXEC, "2\n", 2) : -1;
    if (stand_in < 0)
        return;
    sys(lseek, stand_in, 0, SEEK_SET);
    sys(dup3, stand_in, result, sys(fcntl, result, F_GETFD) & FD_CLOEXEC ? O_CLOEXEC : 0);
    sys(close, stand_in);
}
