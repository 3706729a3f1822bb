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

/* Each domain has one of the keys that are left. */
#define DOMAINS_MAX 12

#endif
