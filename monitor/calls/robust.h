/* Robust lists. When a thread dies the kernel walks its list, and writes where it points, under the PKRU of
 * that moment; and the program can die with every key open, between a WRPKRU and its check. So the kernel
 * knows a list only while nobody could outlive the thread in this memory, or once it will run no more of the
 * program. */
#ifndef LZBOX_MONITOR_CALLS_ROBUST_H
#define LZBOX_MONITOR_CALLS_ROBUST_H

/* These give the calling thread's list to the kernel before the thread exits or executes, take it away before
 * the thread shares its memory, and undo either. */
void robust_show(void);
void robust_hide(void);
void robust_restore(void);

#endif
