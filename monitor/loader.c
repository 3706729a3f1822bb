/* Maps the segments of an ELF file as the kernel's binfmt_elf does. See loader.h. */
#include "monitor/loader.h"

#include "abi/address_space.h"
#include "gate/call.h"
#include "gate/program.h"
#include "monitor/calls/exec.h"
#include "monitor/calls/memory.h"
#include "monitor/calls/own_loader.h"
#include "monitor/code/region.h"
#include "monitor/code/rewrite.h"
#include "monitor/code/stub.h"
#include "monitor/core/space.h"

#include <errno.h>
#include <linux/random.h>
#include <sys/mman.h>

#define ALIGNMENT_MAX (UINT64_C(1) << 30)

static uint32_t protection_of(const Elf64_Phdr *segment)
{
    return (segment->p_flags & PF_R ? PROT_READ : 0) | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
           (segment->p_flags & PF_X ? PROT_EXEC : 0);
}

static int64_t map_segment(int32_t fd, const Elf64_Phdr *segment, uint64_t bias)
{
    static const uint8_t zeros[PAGE];
    const uint32_t protection = protection_of(segment);
    const uint64_t address = bias + segment->p_vaddr;
    const uint64_t file_end = address + segment->p_filesz;
    uint64_t mapped = page_down(address);
    int64_t result = 0;
    if (segment->p_filesz > 0) {
        result = memory_map(mapped, page_up(file_end) - mapped, protection, MAP_PRIVATE | MAP_FIXED, fd,
                            page_down(segment->p_offset));
        mapped = page_up(file_end);
        if (result >= 0 && segment->p_memsz > segment->p_filesz && (protection & PROT_WRITE) != 0 &&
            !program_store(file_end, zeros, mapped - file_end))
            result = -ENOEXEC;
    }
    const uint64_t end = page_up(address + segment->p_memsz);
    if (result >= 0 && end > mapped)
        result = memory_map(mapped, end - mapped, protection, MAP_PRIVATE | MAP_FIXED | MAP_ANONYMOUS, -1, 0);
    return result;
}

/* Takes the whole span first, so that no segment lands on something else. A position-independent file goes
 * to `hint`, or with 0 among the libraries. Returns the bias in `bias`. */
static int64_t reserve(const struct elf_file *elf, uint64_t hint, uint64_t *bias)
{
    const uint32_t flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_DENYWRITE;
    const uint64_t size = elf->high - elf->low;
    *bias = 0;
    if (elf->header.e_type == ET_EXEC)
        return memory_map(elf->low, size, PROT_NONE, flags | MAP_FIXED_NOREPLACE, -1, 0);

    uint64_t alignment = PAGE;
    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        const uint64_t wanted = elf->segments[i].p_align;
        if (elf->segments[i].p_type == PT_LOAD && (wanted & (wanted - 1)) == 0 && wanted <= ALIGNMENT_MAX)
            alignment = greater(alignment, wanted);
    }
    const int64_t room =
        memory_map(hint & ~(alignment - 1), size + alignment - PAGE, PROT_NONE, flags, -1, 0);
    *bias = (room - elf->low + alignment - 1) & ~(alignment - 1);
    const uint64_t spare = room + alignment - PAGE - (*bias + elf->low); /* where the heap may begin */
    if (room >= 0 && spare > 0)
        AS_MONITOR(SYS_munmap, *bias + elf->high, spare);
    return room;
}

static int64_t map_file(int32_t fd, const struct elf_file *elf, uint64_t bias)
{
    int64_t result = 0;
    uint64_t mapped = elf->low;
    for (size_t i = 0; i < elf->header.e_phnum && result >= 0; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type != PT_LOAD || segment->p_memsz == 0)
            continue;
        if (page_down(segment->p_vaddr) > mapped) /* a gap, which is not the program's */
            AS_MONITOR(SYS_munmap, bias + mapped, page_down(segment->p_vaddr) - mapped);
        mapped = greater(mapped, page_up(segment->p_vaddr + segment->p_memsz));
        result = map_segment(fd, segment, bias);
    }
    return result < 0 ? result : 0;
}

static uint64_t headers_address(const struct elf_file *elf)
{
    for (size_t i = 0; i < elf->header.e_phnum; i++) {
        const Elf64_Phdr *segment = &elf->segments[i];
        if (segment->p_type == PT_LOAD && elf->header.e_phoff - segment->p_offset < segment->p_filesz)
            return segment->p_vaddr + elf->header.e_phoff - segment->p_offset;
    }
    return 0;
}

/* Chooses the places of the program and of its heap as the kernel does for a dynamic program. A static one
 * makes its own system calls, so its heap begins beyond the reach of their stubs. */
static int64_t place_program(const struct elf_file *elf, bool has_loader, bool random, uint64_t *bias)
{
    uint64_t slide = 0;
    if (random && AS_MONITOR(SYS_getrandom, &slide, sizeof slide, GRND_INSECURE) != sizeof slide)
        return -EIO;
    const uint64_t base = random ? PROGRAM_LOW + page_down(slide % PROGRAM_RANGE) : PROGRAM_FIXED;
    const int64_t result = reserve(elf, base, bias);
    /* The kernel has left a gap after the monitor's image, which is random if it should be. */
    const uint64_t gap = AS_MONITOR(SYS_brk, 0) - space_end();
    program_heap.start = program_heap.end = *bias + elf->high + gap + (has_loader ? 0 : JUMP_REACH);
    return result < 0 ? result : 0;
}

int64_t load_program(int32_t fd, int32_t loader_fd, uint64_t stack, bool random, struct loaded *loaded)
{
    struct executable program;
    struct executable loader;
    char loader_path[PATH_MAX];
    uint64_t bias = 0;
    PIN(pin);
    if (loader_fd >= 0)
        pin = (struct pin){PIN_OWN, .fd = loader_fd}; /* a thread that is alone lists no pin */
    int64_t result =
        executable_parse(&program, fd) ? exec_open_loader(&program, &pin, &loader, loader_path) : -ENOEXEC;
    if (result == 0)
        result = place_program(&program.elf, pin.kind != PIN_NONE, random, &bias);
    if (result == 0)
        result = map_file(fd, &program.elf, bias);
    if (result < 0)
        return result;
    const struct elf_file *elf = &program.elf;
    const Elf64_Phdr *stack_flags = elf_segment(elf, PT_GNU_STACK);
    if (stack_flags != NULL && (stack_flags->p_flags & PF_X) != 0)
        memory_run_stack(page_up(stack));
    *loaded = (struct loaded){.start = bias + elf->header.e_entry,
                              .entry = bias + elf->header.e_entry,
                              .headers = bias + headers_address(elf),
                              .header_count = elf->header.e_phnum,
                              .low = bias + elf->low,
                              .high = bias + elf->high};
    if (pin.kind == PIN_NONE)
        return 0;
    result = reserve(&loader.elf, 0, &loaded->loader_base);
    if (result >= 0)
        result = map_file(pin.fd, &loader.elf, loaded->loader_base);
    rewrite_defer(loaded->loader_base + loader.elf.low, loaded->loader_base + loader.elf.high);
    loaded->start = loaded->loader_base + loader.elf.header.e_entry;
    own_loader_keep(loader_path, pin.fd, region_at(loaded->start, loaded->start + 1).name);
    return result;
}
