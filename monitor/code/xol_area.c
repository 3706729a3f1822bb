/* Makes, caches and enters a thread's out-of-line copies, and winds a thread out of one for a signal. */
#include "monitor/code/xol_area.h"

#include "gate/program.h"
#include "monitor/code/code.h"
#include "monitor/code/fixup.h"
#include "monitor/code/staging.h"
#include "monitor/core/call.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "runtime/string.h"
#include "scanner/xol.h"

#include <sys/mman.h>

/* A copy is short at first. Once it is hot it is made again, long enough to hold a whole loop. */
#define COLD_BUDGET 48
#define HOT_BUDGET 1000
#define HOT_USES 16
#define WINDOW_BELOW 2048

/* The area holds all the code, a page of zeros, and then each copy's data. The program can write the data,
 * which only steers its own registers. */
struct data {
    uint64_t literals[XOL_LITERALS];
    struct xol_mark marks[XOL_MARKS];
};
#define CODE_SIZE ((uint64_t)XOL_SLOTS * XOL_CODE)
#define DATA_OFFSET (CODE_SIZE + PAGE)
#define AREA_SIZE (DATA_OFFSET + XOL_SLOTS * sizeof(struct data))

static struct xol xol; /* guarded by code_lock */

static uint64_t code_of(const struct xol_area *slots, const struct xol_slot *copy)
{
    return slots->area + (copy - slots->copy) * XOL_CODE;
}

static uint64_t data_of(const struct xol_area *slots, const struct xol_slot *copy)
{
    return slots->area + DATA_OFFSET + (copy - slots->copy) * sizeof(struct data);
}

static bool map_area(struct xol_area *slots)
{
    const int64_t area = regions_have_room() ? AS_MONITOR(SYS_mmap, 0, AREA_SIZE, PROT_READ,
                                                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1)
                                             : -ENOMEM;
    if (area < 0)
        return false;
    if (AS_MONITOR(SYS_mprotect, area + DATA_OFFSET, AREA_SIZE - DATA_OFFSET, PROT_READ | PROT_WRITE) < 0) {
        AS_MONITOR(SYS_munmap, area, AREA_SIZE);
        return false;
    }
    regions_set(&(struct region){.start = area, .end = area + AREA_SIZE, .kind = REGION_STUBS});
    slots->area = area;
    return true;
}

/* The hash only serves to notice a change. A collision would let the program run its own old code. */
static uint64_t hash_of(const uint8_t *bytes, size_t size)
{
    uint64_t hash = 0;
    for (size_t at = 0; at < size; at += sizeof hash) {
        uint64_t word = 0;
        if (size - at >= sizeof word)
            memcpy(&word, bytes + at, sizeof word);
        else
            memcpy(&word, bytes + at, size - at);
        hash = (hash ^ word) * UINT64_C(0x9e3779b97f4a7c15);
        hash ^= hash >> 32;
    }
    return hash;
}

static bool is_current(const struct xol_slot *copy)
{
    uint8_t source[XOL_WINDOW];
    return program_load(source, copy->entry - copy->below, copy->span) &&
           hash_of(source, copy->span) == copy->hash;
}

/* Takes in the neighbouring pages as far as the program may run them, since a loop can lie across the border.
 */
static void read_window(uint64_t entry)
{
    uint64_t low = entry - lesser(entry, WINDOW_BELOW);
    uint64_t high = low + XOL_WINDOW;
    FOR_REGIONS (region, low, high) {
        if (region.kind >= REGION_PENDING && region.kind <= REGION_CODE)
            continue;
        if (region.end <= entry)
            low = region.end;
        else
            high = greater(region.start, entry);
    }
    xol.entry = entry;
    xol.source_address = low;
    xol.source_size = program_read(xol.source, low, high - low);
}

static bool install(const struct xol_area *slots, struct xol_slot *copy)
{
    const uint64_t data = data_of(slots, copy);
    struct staging staging;
    if (!program_store(data, xol.literals, xol.literal_count * sizeof *xol.literals) ||
        !program_store(data + offsetof(struct data, marks), xol.marks, xol.mark_count * sizeof *xol.marks) ||
        staging_blank(&staging, code_of(slots, copy), page_up(xol.code_size)) < 0)
        return false;
    staging_write(&staging, staging.target, xol.code, xol.code_size);
    /* The copy is listed as code anew, since the program may have got the area unmapped. */
    if (!staging_install_if_clean(&staging, &(struct region){.kind = REGION_STUBS}))
        return false;
    copy->entry = xol.entry;
    copy->below = (uint16_t)(xol.entry - xol.low);
    copy->span = (uint16_t)(xol.high - xol.low);
    copy->hash = hash_of(xol.source + (xol.low - xol.source_address), copy->span);
    copy->marks = (uint16_t)xol.mark_count;
    return true;
}

static size_t read_source(const struct reader *self, uint64_t position, void *buffer, size_t size)
{
    (void)self;
    const uint64_t offset = position - xol.source_address;
    size = offset < xol.source_size ? lesser(size, xol.source_size - offset) : 0;
    memcpy(buffer, xol.source + lesser(offset, xol.source_size), size);
    return size;
}

enum attempt { COPIED, NOT_COPYABLE, NOT_EXECUTABLE, NO_MEMORY };

/* If the first instruction is not copyable, `first` gets it, with length 0 if it is not valid. */
static enum attempt make(struct xol_area *slots, struct xol_slot *copy, uint64_t entry, bool careful,
                         struct instruction *first)
{
    if (slots->area == 0 && !map_area(slots))
        return NO_MEMORY;
    copy->entry = 0;
    read_window(entry);
    xol.literals_distance = (int32_t)(data_of(slots, copy) - code_of(slots, copy));
    xol.budget = copy->uses < HOT_USES ? COLD_BUDGET : HOT_BUDGET;
    xol.stop_at_stores = careful && copy->uses < HOT_USES;
    struct borrowed saved;
    vector_borrow(&saved);
    vector_borrow_fs(&saved);
    const bool made = xol_make(&xol);
    const bool decoded = made || decode_at(&(struct reader){read_source, 0}, entry, first);
    vector_return(&saved);
    if (!decoded && entry + INSTRUCTION_MAX > xol.source_address + xol.source_size)
        return NOT_EXECUTABLE;
    return !made ? NOT_COPYABLE : install(slots, copy) ? COPIED : NO_MEMORY;
}

/* The monitor emulates the instructions that no copy may hold. */
static void emulate(const struct instruction *first)
{
    if (first->length != 0 && first->kind == INSTRUCTION_SYSCALL) {
        program_registers()->rip += first->length;
        dispatch();
    } else if (first->length != 0 &&
               (first->kind == INSTRUCTION_WRPKRU || first->kind == INSTRUCTION_XRSTOR)) {
        fixup_emulate(first);
    } else {
        sigstack_force(&(siginfo_t){
            .si_signo = SIGILL, .si_code = ILL_ILLOPN, .si_addr = (void *)program_registers()->rip});
    }
}

/* Code that keeps changing its own page never gets hot, and so goes on stopping after each store. */
static void forget_page(struct xol_area *slots, uint64_t address)
{
    for (struct xol_slot *copy = slots->copy; copy < slots->copy + XOL_SLOTS; copy++) {
        if (page_down(copy->entry) == page_down(address) && copy->uses == HOT_USES)
            copy->entry = 0;
        if (page_down(copy->entry) == page_down(address))
            copy->uses = 0;
    }
}

bool xol_enter(bool careful)
{
    struct xol_area *slots = &task_self()->slots;
    const uint64_t entry = program_registers()->rip;
    struct xol_slot *copy = slots->copy;
    while (copy < slots->copy + XOL_SLOTS && copy->entry != entry)
        copy++;
    const bool cached = copy < slots->copy + XOL_SLOTS;
    if (!cached)
        copy = &slots->copy[slots->next++ % XOL_SLOTS];
    const bool current = cached && is_current(copy);
    if (cached && !current && careful)
        forget_page(slots, entry);
    const bool turns_hot = current && copy->uses == HOT_USES - 1;
    copy->uses = current ? (uint16_t)lesser(copy->uses + 1, HOT_USES) : 0;

    enum attempt attempt = COPIED;
    struct instruction first = {0};
    if (!current || turns_hot) {
        lock(&code_lock);
        attempt = make(slots, copy, entry, careful, &first);
        unlock(&code_lock);
    }
    if (attempt == NOT_COPYABLE)
        emulate(&first);
    else if (attempt == COPIED)
        program_registers()->rip = code_of(slots, copy);
    else if (attempt == NO_MEMORY)
        code_out_of_memory();
    return attempt != NOT_EXECUTABLE;
}

bool xol_rewind(bool stepping)
{
    const struct xol_area *slots = &task_self()->slots;
    struct registers *registers = program_registers();
    const uint64_t offset = registers->rip - slots->area;
    if (slots->area == 0 || offset >= CODE_SIZE)
        return true;
    const struct xol_slot *copy = &slots->copy[offset / XOL_CODE];
    const uint64_t data = data_of(slots, copy);
    struct xol_mark mark = {0};
    uint64_t spills[XOL_SPILLS];
    for (uint32_t low = 0, high = copy->marks; low < high && mark.address == 0;) {
        const uint32_t middle = (low + high) / 2;
        if (!program_load(&mark, data + offsetof(struct data, marks) + middle * sizeof mark, sizeof mark))
            return true;
        if (mark.offset < offset % XOL_CODE)
            low = middle + 1;
        else
            high = middle;
        if (mark.offset != offset % XOL_CODE)
            mark.address = 0;
    }
    if (mark.address == 0 || !program_load(spills, data, sizeof spills))
        return true; /* the program has jumped here by itself */
    if (stepping && (!mark.boundary || offset % XOL_CODE == 0))
        return false;
    for (size_t i = 0; i < XOL_SPILLS; i++)
        if (program_register(mark.spilt[i]) != NULL)
            *program_register(mark.spilt[i]) = spills[i];
    registers->rsp += mark.pushed ? sizeof(uint64_t) : 0;
    registers->rip = mark.address;
    return true;
}
