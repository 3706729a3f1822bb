/* What the programs share that call the confined domains `cell`, `next` and `timed`, which are copies of
 * intruder.c. */
#ifndef TESTS_GUARD_DOMAIN_WARDEN_H
#define TESTS_GUARD_DOMAIN_WARDEN_H

#include "tests/helpers/guard/domain/caller.h"
#include "tests/helpers/guard/domain/intruder.h"

#define CELL(...) IN("cell", __VA_ARGS__)

/* What a call must leave as it was. */
struct kept {
    uint64_t fs, flags;
    uint32_t pkru, mxcsr;
    uint32_t x87_control, x87_tags;
};

static inline struct kept kept_now(void)
{
    struct kept kept = {.pkru = read_pkru(), .mxcsr = __builtin_ia32_stmxcsr()};
    uint16_t x87[14];
    __asm__ volatile("rdfsbase %0; fnstenv %1; fldenv %1" : "=r"(kept.fs), "=m"(x87));
    kept.flags = __builtin_ia32_readeflags_u64() & FLAGS_UNSAFE;
    kept.x87_control = x87[0];
    kept.x87_tags = x87[4];
    return kept;
}

static inline bool is_kept(const struct kept *before)
{
    const struct kept now = kept_now();
    return memcmp(&now, before, sizeof now) == 0;
}

/* Controls that are not the default, so that a reset does not pass for a restoration. */
static inline struct kept choose_controls(void)
{
    __builtin_ia32_ldmxcsr(0x3f80);
    __asm__ volatile("fldcw %0" : : "m"((uint16_t){0x77f}));
    return kept_now();
}

static inline void *exchange_with(const char *domain)
{
    void *area = lz_domain_map(entry_of(domain, "add"), PAGE);
    REQUIRE(area != NULL);
    return area;
}

static inline void block_faults(int how)
{
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGFPE);
    sigaddset(&set, SIGILL);
    sigaddset(&set, SIGTRAP);
    REQUIRE(sigprocmask(how, &set, NULL) == 0);
}

#endif
