/* A second thread, on a CPU of its own, that runs each batch at the same time as the first.
 *
 * A batch ends when both have finished. If the partner ran freely, the fastest batch would be one in which
 * it had lost its CPU, and no waiting would ever show. */
#ifndef LZBOX_BENCH_PARTNER_H
#define LZBOX_BENCH_PARTNER_H

#include <stdint.h>

void partner_start(long cpu, void (*run)(void));

/* Both do nothing if there is no partner. */
void partner_begin(int64_t count);
void partner_wait(void);

#endif
