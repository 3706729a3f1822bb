/* scan_monitor LIST MONITOR_ELF [OTHER_ELF...]
 *
 * The program may jump to any byte of the monitor. So each sequence there that changes its rights, and each
 * that makes a system call from the range that the kernel trusts, must be one that is followed by a check and
 * named in LIST. The other files are libraries that the monitor loads; they may hold no banned sequence at
 * all. */
#include "scanner/banned.h"
#include "scanner/decode.h"
#include "scanner/prefix.h"
#include "tools/binary.h"
#include "tools/checked_list.h"

#include <err.h>
#include <inttypes.h>
#include <stdlib.h>

#define KERNEL_ENTRY_SIZE 2

/* What became of one entry of the list. */
struct site {
    bool defined, matched;
    uint64_t address;
};

struct scan {
    struct binary binary;
    const struct checked_list *list;
    struct site sites[CHECKED_MAX];
    uint64_t guarded_start, guarded_end;
    bool failed;
};

static void fail_at(struct scan *scan, uint64_t address, const char *what, const char *problem)
{
    const struct binary *binary = &scan->binary;
    const Elf64_Sym *symbol = binary_symbol_before(binary, address);

    if (symbol != NULL)
        warnx("%s: %s at 0x%" PRIx64 " (%s+0x%" PRIx64 ") %s", binary->path, what, address,
              binary_name(binary, symbol), address - symbol->st_value, problem);
    else
        warnx("%s: %s at 0x%" PRIx64 " %s", binary->path, what, address, problem);
    scan->failed = true;
}

static bool resolve(struct scan *scan, const char *name, uint64_t *address)
{
    const size_t count = binary_find(&scan->binary, name, address);
    if (count != 1) {
        warnx("%s: %s symbol is named %s", scan->binary.path, count == 0 ? "no" : "more than one", name);
        scan->failed = true;
    }
    return count == 1;
}

/* Whether the list names a sequence of that kind whose opcode is at `address`. */
static bool match(struct scan *scan, enum checked_kind kind, uint64_t address)
{
    const bool has_rex = prefix_is_rex(binary_byte(&scan->binary, address - 1));
    bool found = false;

    for (size_t i = 0; i < scan->list->count; i++) {
        struct site *site = &scan->sites[i];
        if (site->defined && scan->list->entries[i].kind == kind &&
            (site->address == address || (has_rex && site->address == address - 1)))
            found = site->matched = true;
    }
    return found;
}

static void check_banned(struct scan *scan)
{
    const struct binary *binary = &scan->binary;
    struct banned_hit hit;

    for (size_t from = 0; banned_find(binary->code, binary->code_size, from, false, &hit);
         from = hit.opcode + 1) {
        const uint64_t address = binary->code_address + hit.start;
        if (hit.kind == BANNED_WRGSBASE || scan->list == NULL)
            fail_at(scan, address, banned_name(hit.kind), "is banned");
        else if (!match(scan, hit.kind == BANNED_WRPKRU ? CHECKED_WRPKRU : CHECKED_XRSTOR, address))
            fail_at(scan, address, banned_name(hit.kind), "is not on the list");
    }
}

/* The name of the instruction at `address` if it makes a system call, or NULL. */
static const char *kernel_entry(const struct binary *binary, uint64_t address)
{
    switch (binary_byte(binary, address) << 8 | binary_byte(binary, address + 1)) {
    case 0x0f05:
        return "syscall";
    case 0x0f34:
        return "sysenter";
    case 0xcd80:
        return "int 0x80";
    default:
        return NULL;
    }
}

/* The kernel judges a call by the address after its instruction, so one just before the range counts too. */
static bool is_guarded(const struct scan *scan, uint64_t address)
{
    return address + KERNEL_ENTRY_SIZE >= scan->guarded_start && address < scan->guarded_end;
}

static void check_guarded(struct scan *scan)
{
    const struct binary *binary = &scan->binary;

    for (size_t offset = 0; offset < binary->code_size; offset++) {
        const uint64_t address = binary->code_address + offset;
        const char *name = is_guarded(scan, address) ? kernel_entry(binary, address) : NULL;
        if (name != NULL && (address < scan->guarded_start || !match(scan, CHECKED_SYSCALL, address)))
            fail_at(scan, address, name, "is not on the list");
    }
}

static uint64_t opcode_address(const struct instruction *instruction)
{
    size_t offset = 0;
    while (prefix_is_legacy(instruction->bytes[offset]) || prefix_is_rex(instruction->bytes[offset]))
        offset++;
    return instruction->address + offset;
}

/* Outside the range a system call traps, so stray bytes do no harm, but one that is meant would never work.
 */
static void check_function(struct scan *scan, const Elf64_Sym *function)
{
    const uint64_t end = binary_function_end(&scan->binary, function);
    struct elf_memory memory;
    struct instruction instruction;

    elf_memory_init(&memory, &scan->binary.elf, 0);
    for (uint64_t address = function->st_value; address < end; address += instruction.length) {
        if (!decode_at(&memory.reader, address, &instruction)) {
            fail_at(scan, address, "code", "cannot be decoded");
            return;
        }
        const uint64_t opcode = opcode_address(&instruction);
        const char *name = kernel_entry(&scan->binary, opcode);
        if (name != NULL && !is_guarded(scan, opcode))
            fail_at(scan, address, name, "is outside the guarded range");
    }
}

static void check_system_calls(struct scan *scan)
{
    check_guarded(scan);
    for (size_t i = 0; i < scan->binary.symbol_count; i++)
        if (binary_is_function(&scan->binary.symbols[i]))
            check_function(scan, &scan->binary.symbols[i]);
}

static void check_entries_matched(struct scan *scan)
{
    for (size_t i = 0; i < scan->list->count; i++) {
        const struct checked_entry *entry = &scan->list->entries[i];
        if (scan->sites[i].defined && !scan->sites[i].matched) {
            warnx("%s:%zu: there is no %s%s at %s", scan->list->path, entry->line,
                  entry->kind == CHECKED_SYSCALL ? "guarded " : "", checked_kind_name(entry->kind),
                  entry->name);
            scan->failed = true;
        }
    }
}

static bool monitor_is_clean(const struct checked_list *list, const char *path)
{
    struct scan scan = {.list = list};

    binary_open(&scan.binary, path);
    if (scan.binary.symbol_count == 0)
        errx(EXIT_FAILURE, "%s: is stripped", path);
    if (!resolve(&scan, "guarded_start", &scan.guarded_start) ||
        !resolve(&scan, "guarded_end", &scan.guarded_end))
        exit(EXIT_FAILURE);
    for (size_t i = 0; i < list->count; i++)
        scan.sites[i].defined = resolve(&scan, list->entries[i].name, &scan.sites[i].address);

    check_banned(&scan);
    check_system_calls(&scan);
    check_entries_matched(&scan);
    binary_close(&scan.binary);
    return !scan.failed;
}

static bool library_is_clean(const char *path)
{
    struct scan scan = {.list = NULL};

    binary_open(&scan.binary, path);
    check_banned(&scan);
    binary_close(&scan.binary);
    return !scan.failed;
}

int main(int argc, char **argv)
{
    struct checked_list list;

    if (argc < 3)
        errx(EXIT_FAILURE, "usage: scan_monitor LIST MONITOR_ELF [OTHER_ELF...]");
    checked_list_read(&list, argv[1]);
    bool clean = monitor_is_clean(&list, argv[2]);
    for (int i = 3; i < argc; i++)
        clean = library_is_clean(argv[i]) && clean;
    return clean ? EXIT_SUCCESS : EXIT_FAILURE;
}
