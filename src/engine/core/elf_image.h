/* Maps an ELF file as the kernel would. */
#ifndef TARE_ENGINE_ELF_IMAGE_H
#define TARE_ENGINE_ELF_IMAGE_H

#include <elf.h>

#include "engine/core/runtime.h"

struct elf_image {
    uint64_t bias; /* added to each address in the file */
    uint64_t start, end, entry;
    uint64_t headers, header_count;
    const Elf64_Dyn *dynamic;
    bool executable_stack;
};

/* Takes over the descriptor. A movable file goes at `hint` if there is room. The code of the
 * program's own images is noted in mappings.h. */
struct elf_image elf_image_map(int fd, uint64_t hint, bool of_program);

/* The value of an entry in the dynamic section, or 0. */
uint64_t elf_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag);

#endif
