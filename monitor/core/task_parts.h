/* The parts of a task, one for each job. The file named above a part is the only one that changes it. Unless
 * a field says otherwise, only the task's own thread uses it, and so it needs no lock. */
#ifndef LZBOX_MONITOR_CORE_TASK_PARTS_H
#define LZBOX_MONITOR_CORE_TASK_PARTS_H

#include "abi/operation.h"

#include <stdbool.h>
#include <stdint.h>

/* core/task.c: the task's place in the pool. */
struct task_pool {
    struct task *next;   /* in the list of free or of leaving tasks; under tasks_lock */
    struct task *older;  /* in the list of all tasks; written under tasks_lock */
    uint64_t spare_size; /* how much of the memory of task_spare is mapped */
    bool counted;        /* the task may still run the program's code, and so counts for task_alone */
    bool surplus;        /* the task is free, and about to be unmapped */
    bool guest;          /* it is a process of its own in the address space of another */
    uint64_t deferred;   /* a guest's signals that are blocked only because it holds a lock */
};

/* core/pin.c, and calls/clone.c for `isolated`. */
struct task_pins {
    uint32_t used;  /* how many PIN_USE and PIN_REPLACE it has listed; under pins_lock */
    int32_t hidden; /* one more than the descriptor that pin_hide has hidden, or 0; only the task itself uses
                       it */
    bool isolated;  /* a guest that shares neither its table, its working directory nor its limits */
};

/* core/turn.c: the turn that the task has or waits for, under that file's lock. */
struct task_turn {
    bool taken, inside; /* it has asked for a turn; it has got it */
    bool starving;      /* it has waited for so long that the other side has to let it in */
    enum turn_side { TURN_PROGRAM, TURN_MONITOR } side;
};

/* calls/clone.c: what clone was asked for. The parent writes it before the child runs. */
struct task_birth {
    uint64_t flags, stack;
    uint64_t parent_files; /* the table that the child's is a copy of */
    uint64_t id;           /* of the child's lineage */
};

/* calls/clone.c: a name for the thread that is the same in every run. It lasts across execve. */
struct task_lineage {
    uint64_t id;
    uint64_t children; /* how many threads and processes it has made */
};

/* reports/decision.c: the names that the policy was last asked about. The second is that of a rename or a
 * link. */
struct checked_paths {
    char name[2][NAME_SIZE];
};

/* code/xol_area.c: the thread's out-of-line copies. They pass to the next thread that gets the task. */
#define XOL_SLOTS 64
struct xol_area {
    uint64_t area; /* the address of the copies' code; 0 until the first is needed */
    uint32_t next; /* the copy to be replaced next, modulo XOL_SLOTS */
    struct xol_slot {
        uint64_t entry, hash; /* where the original is entered, and a hash of the bytes that were copied */
        uint16_t below,
            span; /* those bytes start `below` bytes under the entry, and there are `span` of them */
        uint16_t marks, uses; /* how many instruction boundaries it records, and how often it was entered */
    } copy[XOL_SLOTS];
};

/* paths/name_cache.c. An entry says what it is good for, so the entries can pass to the task's next thread.
 */
#define PIN_SLOTS 17 /* descriptors by their number, and the working directory */
#define KNOWN_PATHS 16
struct task_names {
    struct known_descriptor {
        int32_t fd;
        uint32_t length;   /* 0 if the entry is empty */
        uint64_t table;    /* the task's `files` or `directory` */
        uint64_t replaced; /* pins_replaced, as it was before the name was read */
        uint64_t as_of;
        char name[208];
    } descriptors[PIN_SLOTS];
    struct known_path {
        uint32_t length; /* of the path */
        uint32_t question;
        uint64_t as_of;
        char texts[240]; /* the path, and then its name with a NUL */
    } paths[KNOWN_PATHS];
};

#endif
