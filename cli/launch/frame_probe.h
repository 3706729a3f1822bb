#ifndef LZBOX_CLI_LAUNCH_FRAME_PROBE_H
#define LZBOX_CLI_LAUNCH_FRAME_PROBE_H

#include "abi/machine.h"

/* Takes one signal, to see how this kernel lays out a frame on this processor. False if it holds no XSAVE
 * area that the monitor has room for. */
bool frame_probe(struct machine *found);

#endif
