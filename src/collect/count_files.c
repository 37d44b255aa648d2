#include "collect/count_files.h"

#include <stdio.h>
#include <unistd.h>

#include "symbols/debug_file.h"
#include "symbols/elf_layout.h"

static struct image **find_offered(const struct count_files *files,
                                   const struct file_identity *identity)
{
    array_each (image, &files->offered)
        if (file_identity_equal(&(*image)->identity, identity))
            return image;
    return NULL;
}

static struct image *image_from_offer(int fd)
{
    char link[64];
    char path[4096];
    snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
    ssize_t length = readlink(link, path, sizeof path - 1);
    path[length > 0 ? length : 0] = '\0';
    return image_from_fd(fd, path);
}

void count_files_offer(struct count_files *files, int fd, const struct file_identity *identity)
{
    struct image *image = find_offered(files, identity) ? NULL : image_from_offer(fd);
    if (image)
        array_push(&files->offered, image);
}

static struct image *open_file(struct count_files *files, const char *path,
                               const struct file_identity *identity)
{
    struct image **offered = find_offered(files, identity);
    if (offered) {
        struct image *image = *offered;
        *offered = files->offered.items[--files->offered.count];
        free(image->path);
        image->path = xstrdup(path);
        return image;
    }
    struct image *image = image_from_path(path);
    if (image && file_identity_equal(&image->identity, identity))
        return image;
    image_free(image);
    return NULL;
}

static void read_symbols(struct count_module *module)
{
    static const char *const offset_tables[] = {".got", ".got.plt"};
    const struct image *image = module->image;
    if (!image_section_of_type(image, SHT_SYMTAB) || !image_section(image, ".debug_line"))
        module->debug = debug_file_for(image);
    elf_layout(&module->layout, image, module->debug);
    for (size_t i = 0; i < LENGTH(offset_tables); i++) {
        const Elf64_Shdr *table = elf64_getshdr(image_section(image, offset_tables[i]));
        if (table)
            module->offset_tables[i] = (struct address_range){table->sh_addr, table->sh_size};
    }
}

void count_files_expect(struct count_files *files, const char *path)
{
    struct image *image = image_from_path(path);
    if (!image)
        return;
    files->expected = (struct count_module){.identity = image->identity, .image = image};
    read_symbols(&files->expected);
}

void count_files_load(struct count_files *files, struct count_module *module,
                      struct profile_module *stored, struct arena *arena)
{
    if (files->expected.image &&
        file_identity_equal(&files->expected.identity, &module->identity)) {
        *module = files->expected;
        files->expected = (struct count_module){0};
    } else {
        if (stored->kind == MODULE_VDSO)
            module->image = image_from_vdso();
        else if (stored->kind == MODULE_FILE)
            module->image = open_file(files, stored->path, &module->identity);
        if (!module->image)
            return;
        read_symbols(module);
    }
    const char *build_id = module->image->build_id;
    stored->build_id = build_id ? arena_strdup(arena, build_id) : NULL;
    stored->debug_path = module->debug ? arena_strdup(arena, module->debug->path) : NULL;
}

void count_drop_symbols(struct count_module *module)
{
    layout_free(&module->layout);
    image_free(module->image);
    image_free(module->debug);
    module->image = module->debug = NULL;
}

void count_files_free(struct count_files *files)
{
    array_each (image, &files->offered)
        image_free(*image);
    array_free(&files->offered);
    count_drop_symbols(&files->expected);
}
