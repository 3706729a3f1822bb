/* What is done about banned sequences in code that is about to become executable. */
#ifndef LZBOX_MONITOR_REMEDY_H
#define LZBOX_MONITOR_REMEDY_H

#include "monitor/draft.h"
#include "monitor/site.h"

#define REMEDIES_MAX 32

struct remedies {
    uint32_t count;
    struct instruction trapped[REMEDIES_MAX];
    uint64_t refused; /* the address of a sequence that has no remedy, or 0 */
    const char *refused_name;
};

/* Searches the draft and its borders, and turns each intended WRPKRU and XRSTOR into a trap. True if no
 * banned sequence is left. `tables` reads the function tables. */
bool remedy_all(struct draft *draft, const struct function_tables *functions, const struct reader *tables,
                struct remedies *remedies);

/* Once the draft has replaced the range. */
void remedy_record(const struct remedies *remedies, uint64_t start, uint64_t end);

/* Does what the banned instruction would have done, less its effect on PKRU, and steps past it. */
void remedy_emulate(const struct instruction *instruction);

#endif
