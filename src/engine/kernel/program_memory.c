#include "engine/kernel/program_memory.h"

#include "engine/translate/pages.h"

bool lift_guards(uint64_t start, uint64_t end)
{
    bool lifted;

    if (!guarded_page_count)
        return false;
    engine_lock();
    lifted = pages_unguard(start, end);
    engine_unlock();
    return lifted;
}

bool write_program(uint64_t to, const void *from, size_t size)
{
    return guarded_copy((void *)to, from, size) ||
           (lift_guards(to, to + size) && guarded_copy((void *)to, from, size));
}

bool read_program_text(char *to, uint64_t from, size_t size)
{
    for (size_t done = 0; done < size;) {
        size_t piece = smaller(smaller(size - done, 256), PAGE_BYTES - (from + done) % PAGE_BYTES);

        if (!read_program(to + done, from + done, piece))
            return false;
        for (; piece; piece--)
            if (to[done++] == '\0')
                return true;
    }
    return false;
}
