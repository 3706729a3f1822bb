/* Programs that cannot work under the monitor, and limits under which it cannot start. Each gets one line
 * that names the cause and the way round it. Nothing here is a guard: the program can only choose what is
 * said. */
#ifndef LZBOX_MONITOR_CALLS_EXEC_OBSTACLES_H
#define LZBOX_MONITOR_CALLS_EXEC_OBSTACLES_H

#include "scanner/elf.h"

/* `elf` is what elf_parse has made of `fd`, whether or not it succeeded. */
void obstacles_explain(int32_t fd, const struct elf_file *elf);

/* Returns -ENOMEM if the next monitor would not fit the process's limits, and else 0. */
int64_t obstacles_check_limits(void);

#endif
