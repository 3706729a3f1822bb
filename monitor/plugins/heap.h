/* Memory for plugins, inside the monitor's space. The caller must not hold code_lock. */
#ifndef LZBOX_MONITOR_PLUGINS_HEAP_H
#define LZBOX_MONITOR_PLUGINS_HEAP_H

#include <stdint.h>

/* Addresses that nothing else will use, or 0. */
uint64_t heap_reserve(uint64_t size);

/* Fresh pages that are never given back, or NULL. lz_alloc and lz_free are built on this. */
void *heap_pages(uint64_t size, uint32_t key);

#endif
