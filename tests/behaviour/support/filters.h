/* Small seccomp filters, for the tests of a program's own. */
#ifndef TESTS_BEHAVIOUR_SUPPORT_FILTERS_H
#define TESTS_BEHAVIOUR_SUPPORT_FILTERS_H

#include "tests/behaviour/support/behaviour.h"

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <sys/prctl.h>

#define RETURN(action) BPF_STMT(BPF_RET | BPF_K, action)
#define LOAD(member) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, member))
#define IF_EQUAL(value, yes, no) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (uint32_t)(value), yes, no)

static inline long install_filter(struct sock_filter *code, size_t length, uint32_t flags)
{
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) == 0);
    return syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &(struct sock_fprog){(uint16_t)length, code});
}

/* Gives `action` to one call, and allows all others. */
static inline long filter_call(long number, uint32_t action, uint32_t flags)
{
    struct sock_filter code[] = {LOAD(nr), IF_EQUAL(number, 0, 1), RETURN(action), RETURN(SECCOMP_RET_ALLOW)};
    return install_filter(code, COUNT(code), flags);
}

#endif
