/* The input is tried as a library, and as damage to a valid one. What passes the check must link. */
#include "cli/launch/library.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size);

struct sample {
    Elf64_Ehdr header;
    Elf64_Phdr segments[3];
    Elf64_Sym symbols[3];
    Elf64_Rela relocations[2];
    uint32_t hash[8];
    char names[16];
    Elf64_Dyn dynamic[6];
    uint64_t slots[2];
};

#define AT(member) offsetof(struct sample, member)
#define DATA(member) (4096 + AT(member))

static const struct sample valid = {
    .header = {.e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64},
               .e_type = ET_DYN,
               .e_machine = EM_X86_64,
               .e_phoff = AT(segments),
               .e_phentsize = sizeof(Elf64_Phdr),
               .e_phnum = 3},
    .segments = {{PT_LOAD, PF_R | PF_X, 0, 0, 0, AT(dynamic), AT(dynamic), 4096},
                 {PT_LOAD, PF_R | PF_W, AT(dynamic), DATA(dynamic), 0, sizeof(struct sample) - AT(dynamic),
                  512, 4096},
                 {.p_type = PT_DYNAMIC, .p_vaddr = DATA(dynamic)}},
    .symbols = {{0}, {.st_name = 1}, {.st_name = 8, .st_shndx = 1, .st_value = DATA(slots)}},
    .relocations = {{DATA(slots), ELF64_R_INFO(1, R_X86_64_GLOB_DAT), 0},
                    {DATA(slots) + 8, ELF64_R_INFO(0, R_X86_64_RELATIVE), 8}},
    .hash = {1, 2, 1, 0, 0, 0, 2, 1},
    .names = "\0memcpy\0entry",
    .dynamic = {{DT_SYMTAB, {AT(symbols)}},
                {DT_STRTAB, {AT(names)}},
                {DT_GNU_HASH, {AT(hash)}},
                {DT_RELA, {AT(relocations)}},
                {DT_RELASZ, {2 * sizeof(Elf64_Rela)}}},
};

static bool passes(const void *bytes, size_t size)
{
    struct context context = {0};
    struct module module = {.file = memcpy(allocate(&context, size + 1), bytes, size), .base = 1U << 30};
    const bool passed = library_check(&context, module.file, size, (const char *[]){"memcpy", NULL}) == NULL;
    if (passed) {
        module.bytes = allocate(&context, module_size(&module, true));
        module_symbol(&module, "entry");
        if (module_link(&module, NULL) != NULL)
            abort();
    }
    context_free(&context);
    return passed;
}

int LLVMFuzzerTestOneInput(const uint8_t *input, size_t size)
{
    struct sample sample = valid;
    if (size == 0 && !passes(&sample, sizeof sample))
        abort();
    passes(input, size);
    for (size_t i = 0; i + 3 <= size; i += 3)
        ((uint8_t *)&sample)[(input[i] | (size_t)input[i + 1] << 8) % sizeof sample] = input[i + 2];
    passes(&sample, sizeof sample);
    return 0;
}
