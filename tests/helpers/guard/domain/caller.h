/* What the programs share that call the domains `vault` and `other`, which are two copies of vault.c. */
#ifndef TESTS_GUARD_DOMAIN_CALLER_H
#define TESTS_GUARD_DOMAIN_CALLER_H

#include "include/lzbox/domain.h"
#include "tests/helpers/guard/domain/vault.h"
#include "tests/helpers/guard/targets.h"

#define IN(domain, function, ...) IN_WITH(domain, function, __VA_ARGS__, 0, 0, 0, 0)
#define IN_WITH(domain, function, a, b, c, d, ...)                                                           \
    lz_domain_call(entry_of(domain, function), (long)(a), (long)(b), (long)(c), (long)(d))
#define VAULT(...) IN("vault", __VA_ARGS__)
#define OTHER(...) IN("other", __VA_ARGS__)

static inline long entry_of(const char *domain, const char *function)
{
    const long entry = lz_domain_find(domain, function);
    REQUIRE(entry > 0);
    return entry;
}

static inline bool holds_stain(const void *start, size_t size)
{
    static const volatile uint64_t complement = ~(uint64_t)STAIN;
    for (size_t i = 0; i + sizeof(uint64_t) <= size; i += sizeof(uint64_t)) {
        uint64_t word = 0;
        memcpy(&word, (const char *)start + i, sizeof word);
        if (word + complement == UINT64_MAX)
            return true;
    }
    return false;
}

static inline const void *visible_page(void)
{
    uintptr_t gs = 0;
    __asm__("rdgsbase %0" : "=r"(gs));
    return (const void *)(gs - PAGE);
}

/* For a handler. The frame and the page that every thread can read must show nothing of a domain. */
static inline void require_no_stain(const ucontext_t *context)
{
    const uint32_t *legacy = (const uint32_t *)context->uc_mcontext.fpregs;
    const uint32_t xstate_size = legacy[120]; /* in the bytes that are left to software */
    REQUIRE(has_program_rights());
    REQUIRE(!holds_stain(context->uc_mcontext.gregs, sizeof context->uc_mcontext.gregs));
    REQUIRE(xstate_size > 512 && !holds_stain(legacy, xstate_size));
    REQUIRE(!holds_stain(visible_page(), PAGE));
}

/* Runs `body` between the two marks of interrupter.c. Returns whether the signal was sent. */
FUNCTION(trial,
         ".irp name, rbx, rbp, r12, r13, r14, r15, r15\npush %\\name\n.endr\n"
         "mov %rdi, %r12\nxor %r13d, %r13d\nmov %rsi, %r14\nint3\ncld\ncall *%rdx\nint3\nmov %r12, %rax\n"
         ".irp name, r15, r15, r14, r13, r12, rbp, rbx\npop %\\name\n.endr\nret");
bool trial(uintptr_t address, long number, void (*body)(void));

struct named_case {
    const char *name;
    void (*run)(void);
};
#define NAMED(name)                                                                                          \
    {                                                                                                        \
#name, name                                                                                          \
    }

/* Runs the case that the first argument names. It passes by returning. */
static inline int run_case(const struct named_case *cases, size_t count, const char *name)
{
    while (count > 0 && strcmp(cases[count - 1].name, name) != 0)
        count--;
    REQUIRE(count > 0);
    cases[count - 1].run();
    puts("done");
    return 0;
}

#endif
