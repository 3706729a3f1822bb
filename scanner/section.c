/* Looks sections up by name. The headers are hostile, so their number and each read are bounded. */
#include "scanner/section.h"

#include "runtime/string.h"
#include "scanner/cursor.h"

#define SECTIONS_MAX 256 /* linked files have a few dozen, and the loaded ones come first */

static bool name_is(struct cursor *names, const char *name)
{
    const size_t size = strlen(name) + 1;
    const uint8_t *bytes = NULL;
    return cursor_peek(names, size, &bytes) == size && memcmp(bytes, name, size) == 0;
}

static void keep_if_wanted(struct cursor *names, const Elf64_Shdr *section, struct sections *sections)
{
    if (name_is(names, ".eh_frame"))
        sections->eh_frame = *section;
    else if (name_is(names, ".gopclntab") || name_is(names, ".data.rel.ro.gopclntab"))
        sections->go_table = *section;
    else if (name_is(names, ".go.module"))
        sections->go_module = *section;
}

void sections_find(const struct elf_file *elf, struct sections *sections)
{
    const Elf64_Ehdr *header = &elf->header;
    Elf64_Shdr strings;

    memset(sections, 0, sizeof(*sections));
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum ||
        !reader_exact(elf->file, header->e_shoff + header->e_shstrndx * sizeof(strings), &strings,
                      sizeof(strings)))
        return;

    struct cursor headers;
    struct cursor names;
    cursor_init(&headers, elf->file, header->e_shoff);
    cursor_init(&names, elf->file, strings.sh_offset);
    (void)cursor_number(&names,
                        1); /* starts the block at the table's head, so that one read usually serves */

    for (size_t i = 0; i < header->e_shnum && i < SECTIONS_MAX && !headers.failed; i++) {
        Elf64_Shdr section;
        cursor_copy(&headers, &section, sizeof(section));
        if (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_NOBITS ||
            section.sh_name >= strings.sh_size)
            continue;
        names.position = strings.sh_offset + section.sh_name;
        keep_if_wanted(&names, &section, sections);
    }
}
