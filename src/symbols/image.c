#include "symbols/image.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/alloc.h"

enum {
    LARGEST_COPIED_FILE = 2 << 20
};

struct file_identity file_identity(const struct stat *status)
{
    return (struct file_identity){
        .device = status->st_dev,
        .inode = status->st_ino,
        .size = (uint64_t)status->st_size,
        .modified_ns =
            (uint64_t)status->st_mtim.tv_sec * 1000000000 + (uint64_t)status->st_mtim.tv_nsec,
    };
}

bool file_identity_equal(const struct file_identity *a, const struct file_identity *b)
{
    return memcmp(a, b, sizeof *a) == 0;
}

static uintptr_t page_size;

/* The program may truncate a file that we have mapped. Zeros stand in for what is gone. */
static void replace_lost_page(int number, siginfo_t *info, void *context)
{
    (void)context;
    void *page = (void *)((uintptr_t)info->si_addr & -page_size);
    if (info->si_code != BUS_ADRERR ||
        mmap(page, page_size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1,
             0) == MAP_FAILED) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

static void survive_truncation(void)
{
    if (page_size)
        return;
    page_size = getauxval(AT_PAGESZ);
    struct sigaction action;
    /* Programs that we start must still inherit an ignored signal. */
    if (sigaction(SIGBUS, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
        return;
    action = (struct sigaction){.sa_sigaction = replace_lost_page, .sa_flags = SA_SIGINFO};
    sigaction(SIGBUS, &action, NULL);
}

static char *read_build_id(Elf *elf)
{
    const void *bytes;
    ssize_t size = dwelf_elf_gnu_build_id(elf, &bytes);
    if (size <= 0)
        return NULL;
    char *text = xmalloc(2 * (size_t)size + 1);
    for (ssize_t i = 0; i < size; i++)
        snprintf(text + 2 * i, 3, "%02x", ((const uint8_t *)bytes)[i]);
    return text;
}

/* Takes over the bytes, even if it fails. */
static struct image *parse(struct image contents, const char *path)
{
    struct image *image = xmalloc(sizeof *image);
    *image = contents;
    image->path = xstrdup(path);
    elf_version(EV_CURRENT);
    image->elf = elf_memory((char *)image->bytes, image->size);
    if (!image->elf || !elf64_getehdr(image->elf)) {
        image_free(image);
        return NULL;
    }
    image->segments = elf64_getphdr(image->elf);
    if (!image->segments || elf_getphdrnum(image->elf, &image->segment_count) != 0)
        image->segment_count = 0;
    image->build_id = read_build_id(image->elf);
    return image;
}

/* Scripts overwrite the programs that they have just built and run, but not the system's. */
static bool worth_copying(const char *path, size_t size)
{
    return size <= LARGEST_COPIED_FILE && strncmp(path, "/usr/", 5) != 0 &&
           strncmp(path, "/lib", 4) != 0;
}

struct image *image_from_fd(int fd, const char *path)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode))
        return NULL;
    struct image image = {.identity = file_identity(&status), .size = (size_t)status.st_size};
    if (worth_copying(path, image.size)) {
        image.bytes = xmalloc(image.size);
        ssize_t size = pread(fd, image.bytes, image.size, 0);
        image.size = size > 0 ? (size_t)size : 0;
        return parse(image, path);
    }
    survive_truncation();
    /* Writable, because libelf updates the header of a section that it decompresses. */
    image.bytes =
        mmap(NULL, image.size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, fd, 0);
    image.mapped = true;
    return image.bytes == MAP_FAILED ? NULL : parse(image, path);
}

struct image *image_from_path(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (fd < 0)
        return NULL;
    struct image *image = image_from_fd(fd, path);
    close(fd);
    return image;
}

struct image *image_from_vdso(void)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)getauxval(AT_SYSINFO_EHDR);
    if (!header)
        return NULL;
    struct image image = {.size = header->e_shoff + (size_t)header->e_shnum * header->e_shentsize};
    image.bytes = memcpy(xmalloc(image.size), header, image.size);
    return parse(image, "[vdso]");
}

void image_free(struct image *image)
{
    if (!image)
        return;
    elf_end(image->elf);
    if (image->mapped)
        munmap(image->bytes, image->size);
    else
        free(image->bytes);
    free(image->build_id);
    free(image->path);
    free(image);
}

bool image_spoilt(const struct image *image)
{
    struct stat status;
    if (!image->mapped || stat(image->path, &status) != 0)
        return false;
    struct file_identity now = file_identity(&status);
    return now.device == image->identity.device && now.inode == image->identity.inode &&
           !file_identity_equal(&now, &image->identity);
}

uint64_t image_address(const struct image *image, uint64_t offset)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        if (segment->p_type == PT_LOAD && offset - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + (offset - segment->p_offset);
    }
    return offset;
}

const uint8_t *image_bytes(const struct image *image, uint64_t address, uint64_t size)
{
    for (size_t i = 0; i < image->segment_count; i++) {
        const Elf64_Phdr *segment = &image->segments[i];
        uint64_t within = address - segment->p_vaddr;
        if (segment->p_type != PT_LOAD || within >= segment->p_filesz)
            continue;
        uint64_t offset = segment->p_offset + within;
        bool whole = size <= segment->p_filesz - within && offset <= image->size &&
                     size <= image->size - offset;
        return whole ? image->bytes + offset : NULL;
    }
    return NULL;
}

const char *image_section_name(const struct image *image, const Elf64_Shdr *header)
{
    size_t names;
    const char *name = NULL;
    if (elf_getshdrstrndx(image->elf, &names) == 0)
        name = elf_strptr(image->elf, names, header->sh_name);
    return name ? name : "";
}

Elf_Scn *image_section(const struct image *image, const char *name)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type != SHT_NOBITS &&
            strcmp(image_section_name(image, header), name) == 0)
            return section;
    }
    return NULL;
}

Elf_Scn *image_section_of_type(const struct image *image, uint32_t type)
{
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const Elf64_Shdr *header = elf64_getshdr(section);
        if (header && header->sh_type == type)
            return section;
    }
    return NULL;
}

const void *image_table(Elf_Scn *section, size_t entry_size, size_t *count)
{
    const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
    *count = data && data->d_buf ? data->d_size / entry_size : 0;
    return *count ? data->d_buf : NULL;
}

struct symbol_table image_symbols(const struct image *image, Elf_Scn *section)
{
    struct symbol_table table = {0};
    const Elf64_Shdr *header = section ? elf64_getshdr(section) : NULL;
    if (!header || (header->sh_type != SHT_SYMTAB && header->sh_type != SHT_DYNSYM))
        return table;
    table.symbols = image_table(section, sizeof *table.symbols, &table.count);
    table.strings = image_table(elf_getscn(image->elf, header->sh_link), 1, &table.strings_size);
    while (table.strings_size && table.strings[table.strings_size - 1])
        table.strings_size--;
    return table;
}
