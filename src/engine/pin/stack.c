/* A stack whose addresses do not depend on the size of the arguments, environment or path.
 *
 * The stack pointer is fixed, and the vectors run up from it. Far above, the arguments' text ends
 * where the environment's begins: the two touch, as programs that rename themselves expect, but
 * neither moves the other. Only the lowest part grows, so only it counts against ulimit -s. */
#include <sys/mman.h>

#include "engine/pin/sources.h"

#define ROOM MIB(8) /* the kernel allows less for all of this together */
#define GROWING_END UINT64_C(0x567ff0000000)
#define GROWING_SIZE (UINT64_C(128) << 10)
#define STACK_POINTER (GROWING_END - PAGE_BYTES / 2)
#define AUXILIARY_TEXT (GROWING_END + ROOM)
#define AUXILIARY_ROOM (2 * PAGE_BYTES)
#define ENVIRONMENT_TEXT (GROWING_END + 2 * ROOM + PAGE_BYTES / 2)

static void map_part(uint64_t start, uint64_t size, int flags)
{
    if (sys(mmap, start, size, PROT_READ | PROT_WRITE,
            MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE | flags, -1, 0) != (long)start)
        give_up("cannot put the stack at a fixed address; raise ulimit -v, or leave layout out of "
                "--repeatable");
}

/* Copies a list that ends in NULL, and its text. Returns the end of the text. */
static uint64_t move_texts(uint64_t **to, const uint64_t **from, uint64_t text)
{
    for (; **from; ++*from) {
        size_t size = strlen((const char *)**from) + 1;

        *(*to)++ = (uint64_t)memcpy((void *)text, (const void *)**from, size);
        text += size;
    }
    *(*to)++ = *(*from)++;
    return text;
}

static void move_auxiliary(Elf64_auxv_t *to, const Elf64_auxv_t *from)
{
    for (uint8_t *place = (uint8_t *)AUXILIARY_TEXT; from->a_type != AT_NULL; from++, to++) {
        const char *data = (const char *)from->a_un.a_val;

        *to = *from;
        if (from->a_type != AT_RANDOM && from->a_type != AT_EXECFN && from->a_type != AT_PLATFORM)
            continue;
        to->a_un.a_val =
            (uint64_t)memcpy(place, data, from->a_type == AT_RANDOM ? 16 : strlen(data) + 1);
        place += AUXILIARY_ROOM;
    }
}

uint64_t *stack_move(const uint64_t *stack, uint64_t *top, uint64_t *environment_end)
{
    uint64_t *next = (uint64_t *)STACK_POINTER;
    uint64_t arguments_size = 0;

    map_part(GROWING_END - GROWING_SIZE, GROWING_SIZE, MAP_GROWSDOWN);
    map_part(GROWING_END, 3 * ROOM, MAP_NORESERVE | MAP_STACK);
    *next++ = *stack++;
    for (const uint64_t *argument = stack; *argument; argument++)
        arguments_size += strlen((const char *)*argument) + 1;
    move_texts(&next, &stack, ENVIRONMENT_TEXT - arguments_size);
    *environment_end = move_texts(&next, &stack, ENVIRONMENT_TEXT);
    move_auxiliary((Elf64_auxv_t *)next, (const Elf64_auxv_t *)stack);
    *top = GROWING_END;
    return (uint64_t *)STACK_POINTER;
}
