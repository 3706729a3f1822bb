/* Huge pages (hugetlb). The kernel rounds the lengths of mmap and mremap up to their size, so a check of the
 * range as the program gave it would miss up to 1 GiB. Other calls round down, or fail.
 *
 * A call that may map huge pages holds code_lock. So memory that is found to have small pages under that lock
 * gets no larger ones until it is released. */
#ifndef LZBOX_MONITOR_CODE_HUGE_H
#define LZBOX_MONITOR_CODE_HUGE_H

#include <stdint.h>
#include <sys/stat.h>

#define HUGE_PAGE_MIN (UINT64_C(2) << 20)

/* The size of the pages that a mapping of this pinned file gets. Needs no lock. */
uint64_t huge_size_of_file(int32_t fd, const struct stat *status);

/* The size that anonymous MAP_HUGETLB memory with these flags gets. If it cannot be told, the largest. */
uint64_t huge_size_of_flags(uint64_t flags);

/* Call this before each call that may map huge pages. Until then, huge_end costs nothing. */
void huge_expect(void);

/* Where mremap takes `size` bytes from `address` to end. */
uint64_t huge_end(uint64_t address, uint64_t size);

#endif
