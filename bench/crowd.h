/* Idle things for a process to hold until it exits. */
#ifndef LZBOX_BENCH_CROWD_H
#define LZBOX_BENCH_CROWD_H

/* Each thread runs `first`, if given, and then sleeps. Returns when all have run it. */
void add_threads(long count, void (*first)(void));
void add_mappings(long count);
void add_descriptors(long count);

#endif
