#include "cli/launch/raw_calls.h"

#include "runtime/page.h"
#include "scanner/patch.h"

#include <inttypes.h>
#include <string.h>

#define OPCODE_RET 0xc3
#define OPCODE_SHORT_JMP 0xeb
#define OPCODE_CALL 0xe8
#define OPCODE_INT3 0xcc
#define DATA_REACH 64 /* bytes this near to some that do not decode are taken for data */
#define NEIGHBOURS 3  /* on each side; each has a byte or more, and the instruction itself has two */

/* What is known of each byte of the module. */
enum { IS_START = 1, IS_TARGET = 2, IS_INVALID = 4, IS_PATCHED = 8 };

/* clang-format off */
static const uint8_t SKIP_RED_ZONE[] = {0x48, 0x8d, 0x64, 0x24, 0x80};             /* lea -128(%rsp), %rsp */
static const uint8_t UNSKIP_RED_ZONE[] = {0x48, 0x8d, 0xa4, 0x24, 0x80, 0, 0, 0}; /* lea 128(%rsp), %rsp */
static const uint8_t ADAPTER_HEAD[] = {
    0x9c, 0x55,                                           /* pushf; push %rbp */
    0x41, 0x51, 0x41, 0x50, 0x41, 0x52, 0x52, 0x56, 0x57, /* push %r9, %r8, %r10, %rdx, %rsi, %rdi: the array */
    0x48, 0x89, 0xe5, 0x48, 0x89, 0xe6, 0x89, 0xc7,       /* mov %rsp, %rbp; mov %rsp, %rsi; mov %eax, %edi */
    0x48, 0x83, 0xe4, 0xf0, 0xfc,                         /* and $-16, %rsp; cld */
    0xff, 0x15,                                           /* call *slot(%rip) */
};
static const uint8_t ADAPTER_TAIL[] = {
    0x48, 0x89, 0xec,                                     /* mov %rbp, %rsp */
    0x5f, 0x5e, 0x5a, 0x41, 0x5a, 0x41, 0x58, 0x41, 0x59, /* pop the six */
    0x5d, 0x9d, 0xc3,                                     /* pop %rbp; popf; ret */
};
/* clang-format on */

struct router {
    struct reader reader; /* of the original, by offset from the module's base */
    struct context *context;
    const struct module *module;
    uint8_t *marks; /* one for each of the module's `size` bytes */
    uint64_t size;
    LIST_OF(uint64_t) sites;
    text_buffer code; /* the trampolines, which will lie at `origin` */
    uint64_t origin, adapter;
};

static bool is_code(const struct module *module, uint64_t address)
{
    const Elf64_Phdr *segment = module_segment_at(module, address, 1);
    return segment != NULL && (segment->p_flags & PF_X) != 0;
}

static size_t read_module(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    while (size > 0 && !module_read(((const struct router *)self)->module, position, buffer, size))
        size--;
    return size;
}

static void mark(const struct router *router, uint64_t address, uint8_t what)
{
    if (address < router->size)
        router->marks[address] |= what;
}

static bool is_short_branch(const struct instruction *instruction)
{
    const uint8_t opcode = instruction->bytes[0];
    return instruction->length == 2 &&
           ((opcode & 0xf0) == 0x70 || opcode == OPCODE_SHORT_JMP || (opcode & 0xfc) == 0xe0);
}

/* The address that a relative branch or a rip-relative operand names, or 0. */
static uint64_t target_of(const struct instruction *instruction)
{
    const uint8_t field = instruction->rip_offset | instruction->branch_offset;
    int32_t distance = 0;
    if (is_short_branch(instruction))
        distance = (int32_t)(int8_t)instruction->bytes[1];
    else if (field != 0)
        memcpy(&distance, instruction->bytes + field, sizeof distance);
    else
        return 0;
    return instruction->address + instruction->length + (uint64_t)distance;
}

/* Constants that code refers to may be a jump table, whose entries count from its start. */
static void mark_table(const struct router *router, uint64_t table)
{
    int32_t entry = 0;
    for (uint64_t at = table; module_read(router->module, at, &entry, sizeof entry) &&
                              is_code(router->module, table + (uint64_t)entry);
         at += sizeof entry)
        mark(router, table + (uint64_t)entry, IS_TARGET);
}

static bool is_padding(const struct instruction *instruction)
{
    const uint8_t *bytes = instruction->bytes;
    while (bytes < instruction->bytes + instruction->length - 1 && (*bytes == 0x66 || *bytes == 0x2e))
        bytes++;
    return *bytes == 0x90 || (*bytes == 0x0f && bytes[1] == 0x1f);
}

/* What follows a jump or a return, and its padding, is reached in some other way. */
static void sweep(struct router *router, uint64_t address, uint64_t end)
{
    for (bool falls_through = false; address < end;) {
        struct instruction instruction;
        const bool is_valid = decode_at(&router->reader, address, &instruction);
        /* Zeros fill the gaps between sections, and no compiler starts an instruction with two. */
        if (!is_valid || (instruction.bytes[0] == 0 && (instruction.bytes[1] == 0 || !falls_through))) {
            mark(router, address++, is_valid ? IS_TARGET : IS_INVALID);
            falls_through = false;
            continue;
        }
        const uint8_t opcode = instruction.bytes[0];
        const uint64_t target = target_of(&instruction);
        const bool is_dead = !falls_through && is_padding(&instruction);
        mark(router, address, falls_through || is_dead ? IS_START : IS_START | IS_TARGET);
        mark(router, target, IS_TARGET);
        if (instruction.rip_offset != 0 && !is_code(router->module, target))
            mark_table(router, target);
        if (instruction.kind == INSTRUCTION_SYSCALL)
            APPEND(router->context, &router->sites, address);
        falls_through =
            !is_dead && opcode != OPCODE_RET && opcode != OPCODE_JMP && opcode != OPCODE_SHORT_JMP;
        address += instruction.length;
    }
}

/* Pointers to code, such as those of a computed goto, are among the relocations. */
static void mark_pointers(const struct router *router)
{
    uint64_t table = 0;
    uint64_t size = 0;
    Elf64_Rela relocation;
    Elf64_Sym symbol;
    if (module_dynamic(router->module, DT_RELA, &table) && module_dynamic(router->module, DT_RELASZ, &size))
        for (uint64_t at = 0;
             at < size && module_read(router->module, table + at, &relocation, sizeof relocation);
             at += sizeof relocation)
            mark(router, (uint64_t)relocation.r_addend, IS_TARGET);
    for (uint64_t i = 1; module_symbol_at(router->module, i, &symbol) != NULL; i++)
        mark(router, symbol.st_value, IS_TARGET);
}

static bool has_mark(const struct router *router, uint64_t start, uint64_t end, uint8_t what)
{
    for (uint64_t at = start; at < lesser(end, router->size); at++)
        if ((router->marks[at] & what) != 0)
            return true;
    return false;
}

static bool can_move(const struct instruction *instruction)
{
    const uint8_t opcode = instruction->bytes[0];
    return instruction->kind == INSTRUCTION_PLAIN || instruction->kind == INSTRUCTION_SYSCALL ||
           opcode == OPCODE_RET || (instruction->branch_offset != 0 && opcode != OPCODE_CALL) ||
           (is_short_branch(instruction) && (opcode & 0xfc) != 0xe0);
}

/* Returns the end of the shortest run of instructions from `start` that holds the site and a jump, or 0. */
static uint64_t window_from(const struct router *router, uint64_t start, uint64_t site)
{
    uint64_t end = start;
    for (struct instruction instruction; end <= site || end - start < JUMP_SIZE; end += instruction.length)
        if (!has_mark(router, end, end + 1, IS_START) || !decode_at(&router->reader, end, &instruction) ||
            !can_move(&instruction))
            return 0;
    return has_mark(router, start + 1, end, IS_TARGET) || has_mark(router, start, end, IS_PATCHED) ? 0 : end;
}

static void emit(struct router *router, const void *bytes, size_t size)
{
    append_text(router->context, &router->code, bytes, size);
}

/* Emits `bytes`, and then the displacement that leads to `target`. */
static void emit_to(struct router *router, const uint8_t *bytes, size_t size, uint64_t target)
{
    emit(router, bytes, size);
    emit(router, &(uint32_t){(uint32_t)(target - router->origin - router->code.count - sizeof(uint32_t))},
         sizeof(uint32_t));
}

static void emit_moved(struct router *router, struct instruction *instruction)
{
    const uint8_t opcode = instruction->bytes[0];
    const uint8_t field = instruction->rip_offset | instruction->branch_offset;
    const uint64_t target = target_of(instruction);
    if (instruction->kind == INSTRUCTION_SYSCALL) {
        emit(router, SKIP_RED_ZONE, sizeof SKIP_RED_ZONE);
        emit_to(router, (const uint8_t[]){OPCODE_CALL}, 1, router->adapter);
        emit(router, UNSKIP_RED_ZONE, sizeof UNSKIP_RED_ZONE);
    } else if (opcode == OPCODE_SHORT_JMP) {
        emit_to(router, (const uint8_t[]){OPCODE_JMP}, 1, target);
    } else if (is_short_branch(instruction)) {
        emit_to(router, (const uint8_t[]){0x0f, (uint8_t)(opcode + 0x10)}, 2, target);
    } else {
        const uint32_t distance =
            (uint32_t)(target - router->origin - router->code.count - instruction->length);
        if (field != 0)
            memcpy(instruction->bytes + field, &distance, sizeof distance);
        emit(router, instruction->bytes, instruction->length);
    }
}

/* `file` is the new one, in which the code lies as it does in the old. */
static bool patch_site(struct router *router, uint8_t *file, uint64_t site)
{
    uint64_t start = site;
    uint64_t end = window_from(router, start, site);
    while (end == 0 && start > 0 && site - start < (uint64_t)NEIGHBOURS * INSTRUCTION_MAX)
        end = window_from(router, --start, site);
    const Elf64_Phdr *segment = module_segment_at(router->module, start, end - start);
    if (end == 0 || segment == NULL)
        return false;
    uint8_t *bytes = memset(file + segment->p_offset + (start - segment->p_vaddr), OPCODE_INT3, end - start);
    bytes[0] = OPCODE_JMP;
    memcpy(bytes + 1, &(uint32_t){(uint32_t)(router->origin + router->code.count - start - JUMP_SIZE)},
           sizeof(uint32_t));
    struct instruction instruction;
    for (uint64_t at = start; at < end && decode_at(&router->reader, at, &instruction);
         at += instruction.length) {
        mark(router, at, IS_PATCHED);
        emit_moved(router, &instruction);
    }
    emit_to(router, (const uint8_t[]){OPCODE_JMP}, 1, end);
    return true;
}

static void find_sites(struct router *router)
{
    const struct module *module = router->module;
    bool may_have_one = false;
    for (int pass = 0; pass <= may_have_one; pass++)
        for (const Elf64_Phdr *part = module_segments(module);
             part < module_segments(module) + module_header(module)->e_phnum; part++) {
            if (part->p_type != PT_LOAD || (part->p_flags & PF_X) == 0)
                continue;
            if (pass == 0)
                may_have_one |= memmem(module->file + part->p_offset, part->p_filesz, "\x0f\x05", 2) != NULL;
            else
                sweep(router, part->p_vaddr, part->p_vaddr + part->p_filesz);
        }
    mark_pointers(router);
}

/* The new segment takes the header of one that lzbox has no use for, after those of the other loaded ones. */
static Elf64_Phdr *spare_header(uint8_t *file, Elf64_Phdr **last_loaded)
{
    const Elf64_Ehdr *header = (const Elf64_Ehdr *)file;
    Elf64_Phdr *spare = NULL;
    for (Elf64_Phdr *part = (Elf64_Phdr *)(file + header->e_phoff), *end = part + header->e_phnum; part < end;
         part++)
        if (part->p_type == PT_LOAD) {
            *last_loaded = part;
            spare = NULL;
        } else if (part->p_type == PT_GNU_STACK || part->p_type == PT_GNU_RELRO || part->p_type == PT_NOTE) {
            spare = part;
        }
    return spare;
}

const char *raw_calls_route(struct context *context, struct module *module, size_t *size, uint32_t shift)
{
    struct router router = {{read_module, 0}, context, module, .size = module_size(module, true)};
    router.marks = allocate(context, router.size);
    find_sites(&router);
    if (router.sites.count == 0)
        return NULL;
    text_buffer file = {0};
    append_text(context, &file, (const char *)module->file, *size);
    Elf64_Phdr *data = NULL;
    Elf64_Phdr *spare = spare_header((uint8_t *)file.items, &data);
    if (spare == NULL || data == NULL || (data->p_flags & PF_W) == 0)
        return "it has a syscall instruction, and no room for the code that would replace it; use "
               "lz_own_call";
    uint64_t slot = module_symbol(module, "lz_libc");
    if (slot == 0) {
        module->call_slot = slot = (data->p_vaddr + data->p_memsz + 7) / 8 * 8;
        data->p_memsz = slot + sizeof(uint64_t) - data->p_vaddr;
    }
    router.origin = page_up(data->p_vaddr + data->p_memsz);
    while (router.code.count < shift)
        emit(&router, (const uint8_t[]){OPCODE_INT3}, 1);
    router.adapter = router.origin + shift;
    emit_to(&router, ADAPTER_HEAD, sizeof ADAPTER_HEAD, slot);
    emit(&router, ADAPTER_TAIL, sizeof ADAPTER_TAIL);
    for (size_t i = 0; i < router.sites.count; i++) {
        const uint64_t site = router.sites.items[i];
        const bool is_data =
            has_mark(&router, site - lesser(site, DATA_REACH), site + DATA_REACH, IS_INVALID);
        if (!is_data && !has_mark(&router, site, site + 1, IS_PATCHED) &&
            !patch_site(&router, (uint8_t *)file.items, site))
            return format(context,
                          "its syscall instruction at 0x%" PRIx64 " cannot be replaced; use lz_own_call",
                          site);
    }
    *spare = (Elf64_Phdr){PT_LOAD,       PF_R | PF_X,       file.count,        router.origin,
                          router.origin, router.code.count, router.code.count, PAGE};
    append_text(context, &file, router.code.items, router.code.count);
    module->file = (const uint8_t *)file.items;
    *size = file.count;
    return NULL;
}
