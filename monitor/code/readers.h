/* The sources that the scanner's parsers read from. */
#ifndef LZBOX_MONITOR_CODE_READERS_H
#define LZBOX_MONITOR_CODE_READERS_H

#include "scanner/reader.h"

struct reader file_reader(int32_t fd);

extern const struct reader program_reader;

#endif
