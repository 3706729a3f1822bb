/* The sources that the scanner's parsers read from. Both are the program's to change at any time, so nothing
 * that is read through them may be trusted. */
#ifndef LZBOX_MONITOR_CODE_READERS_H
#define LZBOX_MONITOR_CODE_READERS_H

#include "scanner/reader.h"

/* Reads by file offset. The caller keeps the descriptor pinned. */
struct reader file_reader(int32_t fd);

/* Reads by address. */
extern const struct reader program_reader;

#endif
