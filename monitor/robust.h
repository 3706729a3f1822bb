/* Robust lists. When a thread dies the kernel walks its list, and writes where it points, under the PKRU of
 * that moment; and the program can die with every key open, between a WRPKRU and its check. So the kernel
 * knows a list only while nobody could outlive the thread in this memory, or once it will run no more of the
 * program. */
#ifndef LZBOX_MONITOR_ROBUST_H
#define LZBOX_MONITOR_ROBUST_H

#include <stdbool.h>

/* Tells the kernel of the calling thread's list, or hides it. */
void robust_show(bool shown);

/* Whether the kernel may know the list while the program runs. */
bool robust_may_stay(void);

#endif
