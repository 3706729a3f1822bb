/* What bench-calls can time. */
#ifndef LZBOX_BENCH_OPERATIONS_H
#define LZBOX_BENCH_OPERATIONS_H

#include <stdbool.h>
#include <stdint.h>

struct operation {
    const char *name;
    void (*run)(void);
    void (*set_up)(void);           /* optional: runs once, before the first batch */
    void (*prepare)(int64_t count); /* optional: makes what a batch uses up, before the clock starts */
    int64_t largest_batch;          /* 0 for no limit */
    int least_arguments;
    bool always_cold; /* a warm-up would only cost time */
    bool thread_safe;
};

/* `words` is the name and then the arguments, ended by NULL. */
const struct operation *set_up_operation(int count, char **words);

#endif
