#include "cli/launch/filter_numbers.h"

#include "runtime/string.h"

#include <seccomp.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <unistd.h>

const struct row table_rows[] = {
#define FREE(number, name) {number, ALWAYS, 0},
#define MEDIATED(number, name, handler) {number, NEVER, 0},
#define FREE_IF(number, name, index, value, handler) {number, index, value},
#define METADATA(number, name, handler) {number, UNLESS_VIRTUAL_PATHS, 0},
#include "abi/syscalls.def"
};
const size_t table_row_count = COUNT_OF(table_rows);
_Static_assert(COUNT_OF(table_rows) <= ROWS_MAX, "room for the rows");

static bool add_row(scmp_filter_ctx filter, struct row row)
{
    if (row.free < 0)
        return seccomp_rule_add(filter, row.free == NEVER ? IF_FROM_MONITOR : SCMP_ACT_ALLOW, row.number,
                                0) == 0;
    return seccomp_rule_add(filter, SCMP_ACT_ALLOW, row.number, 1,
                            SCMP_CMP(row.free, SCMP_CMP_EQ, row.value, 0)) == 0 &&
           seccomp_rule_add(filter, IF_FROM_MONITOR, row.number, 1,
                            SCMP_CMP(row.free, SCMP_CMP_NE, row.value, 0)) == 0;
}

size_t filter_numbers(const struct row *rows, struct sock_filter *program, size_t room)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_TRAP);
    const int file = memfd_create("filter", MFD_CLOEXEC);
    /* int 0x80 and x32 numbers trap too. Level 2 is a binary search. */
    bool made = filter != NULL && file >= 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_TRAP) == 0 &&
                seccomp_attr_set(filter, SCMP_FLTATR_CTL_OPTIMIZE, 2) == 0;
    for (size_t i = 0; i < table_row_count && made; i++)
        made = add_row(filter, rows[i]);
    const ssize_t size =
        made && seccomp_export_bpf(filter, file) == 0 ? pread(file, program, room * sizeof *program, 0) : 0;
    seccomp_release(filter);
    close(file);
    return size > 0 ? size / sizeof *program : 0;
}
