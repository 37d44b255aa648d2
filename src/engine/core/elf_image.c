#include "engine/core/elf_image.h"

#include <sys/mman.h>

#include "base/executable.h"
#include "engine/core/mappings.h"
#include "engine/pin/pin.h"

static uint64_t map_or_give_up(uint64_t address, uint64_t size, int protection, int flags, int fd,
                               uint64_t offset)
{
    long result = sys(mmap, address, size, protection, MAP_PRIVATE | flags, fd, offset);

    if (sys_failed(result))
        give_up("cannot map a segment of the program at 0x%lx: error %ld", address, -result);
    return (uint64_t)result;
}

static void map_segment(int fd, const Elf64_Phdr *segment, uint64_t bias, bool of_program)
{
    int protection = (segment->p_flags & (PF_R | PF_X) ? PROT_READ : 0) |
                     (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    uint64_t start = align_down(bias + segment->p_vaddr, PAGE_BYTES);
    uint64_t offset = align_down(segment->p_offset, PAGE_BYTES);
    uint64_t data_end = bias + segment->p_vaddr + segment->p_filesz;
    uint64_t file_end = segment->p_filesz ? align_up(data_end, PAGE_BYTES) : start;
    uint64_t end = align_up(bias + segment->p_vaddr + segment->p_memsz, PAGE_BYTES);
    struct mapping mapping = {.start = start, .end = end, .protection = protection};

    if (file_end > start) {
        map_or_give_up(start, file_end - start, protection, MAP_FIXED, fd, offset);
        if (segment->p_memsz > segment->p_filesz && (protection & PROT_WRITE))
            memset((void *)data_end, 0, file_end - data_end);
    }
    if (end > file_end)
        map_or_give_up(file_end, end - file_end, protection | PROT_WRITE, MAP_FIXED | MAP_ANONYMOUS,
                       -1, 0);
    if (!of_program || end == start)
        return;
    if (protection & PROT_EXEC)
        mapping.source = source_of_file(fd, start, offset);
    mappings_add(mapping);
}

/* Finds room for a position-independent file, and returns its bias. */
static uint64_t find_room(const Elf64_Phdr *segments, unsigned count, uint64_t hint)
{
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    uint64_t alignment = PAGE_BYTES;
    uint64_t room;

    for (const Elf64_Phdr *segment = segments; segment < segments + count; segment++) {
        if (segment->p_type != PT_LOAD)
            continue;
        low = smaller(low, align_down(segment->p_vaddr, PAGE_BYTES));
        high = larger(high, segment->p_vaddr + segment->p_memsz);
        if ((segment->p_align & (segment->p_align - 1)) == 0)
            alignment = larger(alignment, segment->p_align);
    }
    high += alignment - PAGE_BYTES;
    if (pinned & PIN_LAYOUT)
        hint = layout_fit_image(hint, high - low);
    room = map_or_give_up(hint, high - low, PROT_NONE, MAP_ANONYMOUS, -1, 0);
    return align_up(room - low, alignment);
}

struct elf_image elf_image_map(int fd, uint64_t hint, bool of_program)
{
    Elf64_Ehdr header = {0};
    Elf64_Phdr segments[EXECUTABLE_MAX_SEGMENTS] = {0};
    struct elf_image image = {0};

    if (sys(pread64, fd, &header, sizeof header, 0) != sizeof header ||
        header.e_phnum > LENGTH_OF(segments) ||
        sys(pread64, fd, segments, header.e_phnum * sizeof *segments, header.e_phoff) <= 0)
        give_up("the program's file changed while it was being started; run it again");
    if (header.e_type == ET_DYN)
        image.bias = find_room(segments, header.e_phnum, hint);
    image.entry = image.bias + header.e_entry;
    image.header_count = header.e_phnum;
    for (const Elf64_Phdr *segment = segments; segment < segments + header.e_phnum; segment++) {
        uint64_t address = image.bias + segment->p_vaddr;

        if (segment->p_type == PT_DYNAMIC)
            image.dynamic = (const Elf64_Dyn *)address;
        if (segment->p_type == PT_GNU_STACK)
            image.executable_stack = segment->p_flags & PF_X;
        if (segment->p_type != PT_LOAD)
            continue;
        map_segment(fd, segment, image.bias, of_program);
        image.start = image.end ? image.start : address;
        image.end = larger(image.end, address + segment->p_memsz);
        if (header.e_phoff - segment->p_offset < segment->p_filesz)
            image.headers = address + header.e_phoff - segment->p_offset;
    }
    sys(close, fd);
    return image;
}

uint64_t elf_dynamic_value(const Elf64_Dyn *dynamic, int64_t tag)
{
    for (; dynamic->d_tag != DT_NULL; dynamic++)
        if (dynamic->d_tag == tag)
            return dynamic->d_un.d_val;
    return 0;
}
