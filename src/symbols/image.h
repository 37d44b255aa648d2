/* A 64-bit ELF file in memory. It holds no descriptor, and outlives the file's deletion. */
#ifndef TARE_SYMBOLS_IMAGE_H
#define TARE_SYMBOLS_IMAGE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/stat.h>

/* Tells a file from every other, and from its own earlier contents. */
struct file_identity {
    uint64_t device, inode, size, modified_ns;
};

struct file_identity file_identity(const struct stat *status);
bool file_identity_equal(const struct file_identity *a, const struct file_identity *b);

struct image {
    char *path;
    struct file_identity identity;
    uint8_t *bytes;
    size_t size;
    bool mapped; /* so it changes if the file is overwritten in place */
    Elf *elf;
    const Elf64_Phdr *segments;
    size_t segment_count;
    char *build_id; /* in hexadecimal, or NULL */
};

/* All three return NULL for anything but a readable 64-bit ELF file. */
struct image *image_from_fd(int fd, const char *path);
struct image *image_from_path(const char *path);
struct image *image_from_vdso(void);
void image_free(struct image *image);

/* Whether the file was overwritten under us, which makes the image's contents worthless. */
bool image_spoilt(const struct image *image);

/* The address that the file gives to the byte at an offset. */
uint64_t image_address(const struct image *image, uint64_t offset);
/* The file's bytes for a range of addresses, or NULL unless it has them all. */
const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size);

/* A section with contents in this file, or NULL. */
Elf_Scn *image_section(const struct image *image, const char *name);
Elf_Scn *image_section_of_type(const struct image *image, uint32_t type);
const char *image_section_name(const struct image *image, const Elf64_Shdr *header);
/* A section's contents as `*count` entries of a given size. The section may be NULL. */
const void *image_table(Elf_Scn *section, size_t entry_size, size_t *count);

/* A symbol table with its strings. */
struct symbol_table {
    const Elf64_Sym *symbols;
    size_t count;
    const char *strings;
    size_t strings_size;
};

struct symbol_table image_symbols(const struct image *image, Elf_Scn *section);

static inline const char *symbol_name(const struct symbol_table *table, const Elf64_Sym *symbol)
{
    return symbol->st_name < table->strings_size ? table->strings + symbol->st_name : "";
}

#endif
