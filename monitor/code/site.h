/* The instructions of the program that the monitor counts or has replaced. Guarded by code_lock. None of this
 * is trusted: a wrong entry can only send the program to a wrong place in its own code. */
#ifndef LZBOX_MONITOR_CODE_SITE_H
#define LZBOX_MONITOR_CODE_SITE_H

#include "scanner/fixup.h"

#define SITES_MAX 4096

struct site {
    uint64_t address;            /* of the instruction; 0 in a free entry */
    enum instruction_kind kind;  /* a syscall, or else an instruction that held a banned sequence */
    uint32_t hits;               /* the traps that count towards a patch */
    uint64_t functions;          /* a bit for each named function that starts here */
    uint64_t traps;              /* all of them since the last report, for --site-counts */
    struct instruction replaced; /* as it was; its length is 0 while the code is untouched */
    /* A stub outlasts the jump to it, since a thread may still be on its way through. */
    uint64_t stub;
    enum patch_kind plan;         /* the kind of the stub */
    uint8_t stub_size, stub_head; /* in bytes; scanner/patch.h says what the head is */
    bool jumps;                   /* the code holds a jump to a stub that leads to the gate */
};

extern struct site sites[SITES_MAX];
extern uint32_t site_count; /* entries from here on have never been used */

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define FOR_SITES(site)                                                                                      \
    for (struct site *site = sites; (site) < sites + site_count; (site)++)                                   \
        if ((site)->address != 0)

/* NOLINTEND(bugprone-macro-parentheses) */

struct site *site_find(uint64_t address);
struct site *site_add(uint64_t address, enum instruction_kind kind); /* NULL if the table is full */
uint32_t sites_free(void);

/* The program's code as it was before any patch. */
extern const struct reader original_code;

/* True if a patch has changed one of these bytes, or its jump depends on one. */
bool sites_cover(uint64_t start, uint64_t end);

/* Takes the jump to the stub out again. */
void site_unpatch(struct site *site);

/* Before code in the range stops being executable: takes out every jump that lies in it or depends on it. */
void sites_unpatch(uint64_t start, uint64_t end);

/* After the range has become writable and not executable: puts the banned instructions back, and forgets
 * their sites. An instruction that reaches out of the range keeps its fixup, since only half of it could be
 * restored. */
void sites_restore(uint64_t start, uint64_t end);

/* Frees the entries of the sites in a range that has been unmapped or replaced. */
void sites_forget(uint64_t start, uint64_t end);

#endif
