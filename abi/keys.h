/* The protection keys, and the values of PKRU that go with them. Assembly includes this file too.
 *
 * PKRU has two bits for each key: the lower one forbids all access, and the higher one forbids writes. */
#ifndef LZBOX_ABI_KEYS_H
#define LZBOX_ABI_KEYS_H

/* The program keeps key 0. */
#define KEY_PRIVATE 1 /* the program has no access */
#define KEY_VISIBLE 2 /* the program may read */
#define KEY_SHARED 3  /* both may write; only landing areas have it, and only before Linux 6.12 */

#define PKRU_PROGRAM 0x55555524
/* The monitor cannot touch key 0. So it cannot follow a program's pointer by mistake, and when a thread is
 * killed inside it, the kernel cannot read a robust list that would steer writes into the monitor. */
#define PKRU_MONITOR 0x55555501

/* Domains need private landing areas. So where one is confined, KEY_SHARED serves for the page of each thread
 * that all may read and only the monitor may write. */
#define KEY_COMMON KEY_SHARED

/* Only a confined domain's PKRU has this bit, which forbids key 0, while the thread is outside the monitor.
 */
#define PKRU_CONFINED 1

/* Each domain has one of the keys that are left, and a confined one a second for its exchange areas. */
#define DOMAINS_MAX 12

#endif
