/* Gives each domain its key, heap and stacks, finds its functions by name, and limits its system calls. */
#include "monitor/domains/domain.h"

#include "abi/syscall_table.h"
#include "gate/domain_switch.h"
#include "gate/program.h"
#include "include/lzbox/domain.h"
#include "monitor/core/space.h"
#include "monitor/core/task.h"
#include "monitor/domains/descriptors.h"
#include "monitor/reports/decision.h"
#include "runtime/string.h"

#include <sys/mman.h>

#define STACK_SIZE (64 * PAGE)
#define FENCE_SIZE (16 * PAGE) /* a hole would not do: the kernel may put the program's memory there */

#define DISCARD 24 /* MADV_DONTNEED_LOCKED, which also works after mlockall */

static uint64_t heaps[DOMAINS_MAX]; /* set before the program starts */

/* Returns the start of fresh memory under that key, or 0. None is ever given back. */
static uint64_t map_for(uint32_t key, uint64_t size)
{
    static _Atomic uint64_t used;
    const uint64_t whole = FENCE_SIZE + size;
    const uint64_t offset = atomic_fetch_add(&used, whole);
    const uint64_t fence = domains_start() + offset;
    if (offset + whole > DOMAINS_SIZE || space_map(fence, whole, key) < 0)
        return 0;
    if (AS_MONITOR(SYS_mprotect, fence, FENCE_SIZE, PROT_NONE) == 0 &&
        AS_MONITOR(SYS_madvise, fence, whole, MADV_DONTDUMP) == 0)
        return fence + FENCE_SIZE;
    AS_MONITOR(SYS_munmap, fence, whole);
    return 0;
}

uint64_t domain_map_stack(uint32_t domain)
{
    const uint64_t start = map_for(domain_key(domain), STACK_SIZE);
    return start != 0 ? start + STACK_SIZE - PARKING_SIZE : 0;
}

/* The part of one of the image's segments that belongs to the domain's library. It may be empty. */
static struct segment library_part(const struct domain *domain, uint32_t index)
{
    const struct segment *part = &settings.segments[index];
    const uint64_t start = greater(part->start, domain->start);
    return (struct segment){start, greater(start, lesser(part->end, domain->end)), part->protection};
}

static bool protect_library(const struct domain *domain, uint32_t key)
{
    for (uint32_t i = 0; i < settings.segment_count; i++) {
        const struct segment part = library_part(domain, i);
        if (part.start < part.end &&
            keys_protect(part.start, part.end - part.start, part.protection, key) < 0)
            return false;
    }
    return true;
}

static struct lz_domain_self self_of(uint32_t number)
{
    const struct domain *domain = &settings.domains->domains[number - 1];
    const uint64_t heap = heaps[number - 1];
    return (struct lz_domain_self){
        space_start(), space_end(), heap, heap + domain->heap_size,
        (const struct lz_domain_secret *)((uint64_t)settings.domains + domain->secrets)};
}

static bool protect(uint32_t number)
{
    const struct domain *domain = &settings.domains->domains[number - 1];
    const uint64_t secrets = (uint64_t)settings.domains + domain->secrets;
    const uint32_t key = domain_key(number);
    if (AS_MONITOR(SYS_pkey_alloc, 0, 0) != key)
        return false;
    if (domain->self != 0) {
        heaps[number - 1] = map_for(key, domain->heap_size);
        if (heaps[number - 1] == 0)
            return false;
        *(struct lz_domain_self *)domain->self = self_of(number);
    }
    return protect_library(domain, key) && keys_protect(secrets, domain->secrets_size, PROT_READ, key) == 0;
}

static void discard_stack(uint64_t top)
{
    AS_MONITOR(SYS_madvise, top + PARKING_SIZE - STACK_SIZE, STACK_SIZE, DISCARD);
}

/* The library is a private mapping of the sealed image, so to discard its pages brings back those of the
 * start. The kernel lets only a thread that could write to a sealed mapping do that, hence the domain's PKRU.
 */
int64_t domain_reset_memory(uint32_t number)
{
    const struct domain *domain = &settings.domains->domains[number - 1];
    const struct lz_domain_self self = self_of(number);
    struct thread *thread = thread_self();
    if (!sigstack_block())
        return INTERRUPTED;
    if (!tasks_stacks_in(number, discard_stack))
        return -EBUSY;
    bool done = domain->self == 0 || AS_MONITOR(SYS_madvise, self.heap_next, domain->heap_size, DISCARD) == 0;
    thread->visible.pkru = domain->pkru;
    for (uint32_t i = 0; i < settings.segment_count; i++) {
        const struct segment part = library_part(domain, i);
        if (part.start < part.end && (part.protection & PROT_WRITE) != 0)
            done &= AS_PROGRAM(SYS_madvise, part.start, part.end - part.start, DISCARD) == 0;
    }
    done &= domain->self == 0 || program_store(domain->self, &self, sizeof self);
    thread->visible.pkru = thread->domain_switch.program_pkru;
    sigstack_unblock();
    return done ? 0 : -ENOMEM;
}

bool domains_protect(void)
{
    const struct domain_table *table = settings.domains;
    if (table == NULL)
        return true;
    for (uint32_t number = 1; number <= table->count; number++)
        if (!machine.keys || !protect(number))
            return false;
    for (uint32_t i = 0; i < table->count; i++)
        if (table->domains[i].exchange_key != 0 &&
            AS_MONITOR(SYS_pkey_alloc, 0, 0) != table->domains[i].exchange_key)
            return false;
    if (machine.confines && !descriptors_init(map_for(KEY_PRIVATE, DESCRIPTORS_SIZE)))
        return false;
    domain_entries = table->entries;
    domain_entry_count = table->entry_count;
    return true;
}

static const char *name_of(uint32_t domain)
{
    return settings.domains->domains[domain - 1].name;
}

int64_t domain_find(const struct call *call)
{
    char domain[DOMAIN_NAME_SIZE];
    char function[DOMAIN_FUNCTION_SIZE];
    int64_t result = program_string(domain, call->arg[0], sizeof domain);
    if (result < 0 || (result = program_string(function, call->arg[1], sizeof function)) < 0)
        return result;
    for (uint32_t i = 0; i < domain_entry_count; i++) {
        const struct domain_entry *entry = &domain_entries[i];
        if (strcmp(name_of(entry->domain), domain) == 0 &&
            strcmp((const char *)settings.domains + entry->name, function) == 0)
            return (int64_t)entry->handle;
    }
    return -ENOENT;
}

/* These act on the program's registers or its signals, or make the kernel follow the program's robust list
 * under the caller's PKRU. */
#define NOT_FOR_DOMAINS (STARTS_TASK | ENDS_TASK | RUNS_PROGRAM | SETS_MASK | SETS_ALTSTACK)

bool domain_may_call(uint32_t number)
{
    const uint32_t domain = thread_self()->domain;
    if (domain == 0 || (syscall_row(number)->flags & NOT_FOR_DOMAINS) == 0)
        return true;
    refuse(EPERM, "only the program can make it", "call %u", number);
    return false;
}
