#include "cli/launch/filter_numbers.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <unistd.h>

static bool add_row(scmp_filter_ctx filter, int32_t number, bool gated)
{
    const struct syscall_row *row = syscall_row(number);
    if (row->class == CLASS_UNKNOWN || row->class == CLASS_REFUSED)
        return true;
    if (gated || row->class == CLASS_MEDIATED)
        return seccomp_rule_add(filter, IF_FROM_MONITOR, number, 0) == 0;
    for (uint32_t i = 0; i < 6; i++)
        if (row->arg[i].type == ARG_ACCESS_MODE)
            return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1,
                                    SCMP_CMP(i, SCMP_CMP_MASKED_EQ, W_OK, 0)) == 0 &&
                   seccomp_rule_add(filter, IF_FROM_MONITOR, number, 1,
                                    SCMP_CMP(i, SCMP_CMP_MASKED_EQ, W_OK, W_OK)) == 0;
    if (row->class != CLASS_FREE_IF)
        return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0) == 0;
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 1,
                            SCMP_CMP(row->index, SCMP_CMP_EQ, row->value, 0)) == 0 &&
           seccomp_rule_add(filter, IF_FROM_MONITOR, number, 1,
                            SCMP_CMP(row->index, SCMP_CMP_NE, row->value, 0)) == 0;
}

size_t filter_numbers(const bool gated[SYSCALL_LIMIT], struct sock_filter *program, size_t room)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRAP);
    const int file = memfd_create("filter", MFD_CLOEXEC);
    /* int 0x80 and x32 numbers trap too. Level 2 is a binary search. */
    bool made = filter != NULL && file >= 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRAP) == 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) == 0;
    for (int32_t number = 0; number < SYSCALL_LIMIT && made; number++)
        made = add_row(filter, number, gated[number]);
    const ssize_t size =
        made && seccomp_export_bpf(filter, file) == 0 ? pread(file, program, room * sizeof *program, 0) : 0;
    seccomp_release(filter);
    close(file);
    return size > 0 ? size / sizeof *program : 0;
}
