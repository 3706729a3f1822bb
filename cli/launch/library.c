#include "cli/launch/library.h"

#include "abi/plugin_libc.h"
#include "cli/launch/raw_calls.h"
#include "cli/profile/file_rule.h"
#include "runtime/page.h"
#include "scanner/banned.h"

#include <inttypes.h>
#include <string.h>

#define SEGMENTS_MAX 32
#define ROUTING_TRIES 4
#define DAMAGED "its program headers are damaged"

static const char *check_header(const struct module *module, size_t size)
{
    const Elf64_Ehdr *header = module_header(module);
    if (size < sizeof *header || memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return "it is not an ELF file";
    if (header->e_ident[EI_CLASS] != ELFCLASS64 || header->e_machine != EM_X86_64 || header->e_type != ET_DYN)
        return "it is not a shared object for x86-64; build it with -shared -fPIC -nostdlib";
    if (header->e_phentsize != sizeof(Elf64_Phdr) || header->e_phnum > SEGMENTS_MAX ||
        header->e_phoff > size || header->e_phoff % _Alignof(Elf64_Phdr) != 0 ||
        header->e_phnum * sizeof(Elf64_Phdr) > size - header->e_phoff)
        return DAMAGED;
    return NULL;
}

/* Each page gets one protection, so segments ascend and share none. */
static const char *check_segments(const struct module *module, size_t size)
{
    uint64_t end = 0;
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        if (segment->p_type != PT_LOAD)
            continue;
        if (segment->p_offset > size || segment->p_filesz > size - segment->p_offset ||
            segment->p_filesz > segment->p_memsz || segment->p_memsz == 0 || segment->p_vaddr < end ||
            (end == 0 && segment->p_vaddr != 0))
            return DAMAGED;
        if (segment->p_vaddr > LIBRARY_MAX || segment->p_memsz > LIBRARY_MAX - segment->p_vaddr)
            return "it needs more than 64 MiB of memory";
        if ((segment->p_flags & (PF_W | PF_X)) == (PF_W | PF_X))
            return "its code is writable";
        end = page_up(segment->p_vaddr + segment->p_memsz);
    }
    return end == 0 ? DAMAGED : NULL;
}

static const char *check_dynamic(struct context *context, const struct module *module)
{
    uint64_t names = 0;
    uint64_t needed = 0;
    if (!module_dynamic(module, DT_STRTAB, &names))
        return "it has no dynamic symbols";
    if (library_has_libc(module)) { /* whatever else it needs shows as a missing symbol */
        struct lz_libc libc;
        return module_read(module, module_symbol(module, "lz_libc"), &libc, sizeof libc) &&
                       libc.version == LIBC_VERSION
                   ? NULL
                   : "it was built by the lzbox-cc of another version";
    }
    if (module_dynamic(module, DT_NEEDED, &needed)) {
        const char *name = module_string(module, names + needed);
        return format(context,
                      "it needs %s, and no library is there to be had; build it with lzbox-cc, or link it "
                      "with -nostdlib",
                      name != NULL ? name : "another library");
    }
    for (size_t i = 0; i < module_header(module)->e_phnum; i++)
        if (module_segments(module)[i].p_type == PT_TLS)
            return "it has thread-local variables; build it with lzbox-cc";
    if (module_dynamic(module, DT_INIT, NULL) || module_dynamic(module, DT_INIT_ARRAY, NULL))
        return "it has constructors, which would not be run; build it with lzbox-cc, or define none and link "
               "it with -nostdlib";
    return NULL;
}

static bool is_listed(const char *name, const char *const *list)
{
    while (*list != NULL && strcmp(*list, name) != 0)
        list++;
    return *list != NULL;
}

bool library_has_libc(const struct module *module)
{
    return module_symbol(module, "lz_libc") != 0;
}

bool library_imports(const struct module *module, const char *wanted)
{
    Elf64_Sym symbol;
    const char *name = NULL;
    for (uint64_t i = 1; (name = module_symbol_at(module, i, &symbol)) != NULL; i++)
        if (symbol.st_shndx == SHN_UNDEF && strcmp(name, wanted) == 0)
            return true;
    return false;
}

static const char *check_imports(struct context *context, const struct module *module,
                                 const char *const *imports)
{
    Elf64_Sym symbol;
    const char *name = NULL;
    const char *missing = NULL;
    for (uint64_t i = 1; (name = module_symbol_at(module, i, &symbol)) != NULL; i++)
        if (symbol.st_shndx == SHN_UNDEF && ELF64_ST_BIND(symbol.st_info) != STB_WEAK &&
            !is_listed(name, imports))
            missing =
                missing == NULL ? format(context, "'%s'", name) : format(context, "%s, '%s'", missing, name);
    if (missing == NULL)
        return NULL;
    return format(context, "it needs %s, which it does not define; %s", missing,
                  library_imports(module, "__stack_chk_fail")
                      ? "compile it with -fno-stack-protector, or build it with lzbox-cc to give it a libc"
                      : "build it with lzbox-cc to give it a libc");
}

/* Keys do not stop instruction fetches, so the program can jump to any byte of this code. A sequence may run
 * on from one executable segment into the next. */
static const char *check_code(struct context *context, const struct module *module)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        const uint64_t end =
            lesser(segment->p_vaddr + segment->p_memsz + BANNED_REACH, module_size(module, true));
        struct banned_hit hit;
        if (banned_find(module->bytes + segment->p_vaddr, end - segment->p_vaddr, 0, false, &hit))
            return format(context,
                          "its code holds the bytes of %s at 0x%" PRIx64 ", which the program could jump to; "
                          "if that is by chance, compile it with other options",
                          banned_name(hit.kind), segment->p_vaddr + hit.start);
    }
    return NULL;
}

/* A trial in a buffer of its own, so that the real link cannot fail. */
static const char *check_linked(struct context *context, struct module module)
{
    struct context scratch = {0};
    module.bytes = allocate(&scratch, module_size(&module, true));
    const char *unlinked = module_link(&module, NULL);
    const char *problem =
        unlinked != NULL ? format(context, "it has %s", unlinked) : check_code(context, &module);
    context_free(&scratch);
    return problem;
}

const char *library_check(struct context *context, const uint8_t *file, size_t size,
                          const char *const *imports)
{
    const struct module module = {.file = file};
    const char *problem = check_header(&module, size);
    if (problem == NULL)
        problem = check_segments(&module, size);
    if (problem == NULL)
        problem = check_dynamic(context, &module);
    if (problem == NULL)
        problem = check_imports(context, &module, imports);
    return problem != NULL ? problem : check_linked(context, module);
}

/* A displacement may spell a banned sequence by chance, and then does not once the trampolines have moved a
 * little. */
static const char *route_calls(struct context *context, struct module *module, size_t size,
                               const char *const *imports)
{
    const struct module original = *module;
    const char *problem = NULL;
    for (uint32_t shift = 0; shift < ROUTING_TRIES && (shift == 0 || problem != NULL); shift++) {
        size_t routed_size = size;
        *module = original;
        if ((problem = raw_calls_route(context, module, &routed_size, shift)) != NULL || routed_size == size)
            break;
        problem = library_check(context, module->file, routed_size, imports);
    }
    return problem;
}

bool library_load(struct context *context, const struct origin *origin, const char *what, const char *path,
                  const char *const *imports, struct rules *rules, struct module *module)
{
    text_buffer file = {0};
    const char *problem = read_regular_file(context, path, LIBRARY_MAX, &file, NULL);
    *module = (struct module){.file = (const uint8_t *)file.items};
    /* The runtime of lzbox-cc names these, but in a domain it never calls them. */
    static const char *const of_runtime[] = {"lz_own_call", "lz_file_call", "lz_alloc", "lz_free",
                                             "lz_log",      "lz_exit",      "lz_wake",  NULL};
    const bool is_plugin = imports[0] != NULL;
    if (problem == NULL && !is_plugin && check_header(module, file.count) == NULL &&
        check_segments(module, file.count) == NULL && library_has_libc(module))
        imports = of_runtime;
    if (problem == NULL)
        problem = library_check(context, module->file, file.count, imports);
    if (problem == NULL && imports[0] != NULL)
        problem = route_calls(context, module, file.count, imports);
    if (problem != NULL)
        return FAIL(context, origin, "cannot load the %s %s: %s", what, path, problem);
    file_rule_protect(context, path, format(context, "the protection of a %s's file", what), rules);
    return true;
}
