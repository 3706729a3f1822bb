/* Running a page out of line (xol, as in uprobes): the page stays data, each entry into it faults, and the
 * thread goes on in a scanned copy. Each thread has copies of its own, so they need no lock, and none is in
 * use while its thread is in the monitor. The program can write a copy's data, which steers only its own
 * registers. */
#ifndef LZBOX_MONITOR_CODE_XOL_AREA_H
#define LZBOX_MONITOR_CODE_XOL_AREA_H

#include <stdbool.h>

/* Makes the program go on from its saved %rip. False if it is to get its fault after all. `careful`: the page
 * has been seen to write to itself. */
bool xol_enter(bool careful);

/* If the saved %rip is in a copy, puts the registers as they would be in the original. Returns false for a
 * single step that has not reached an instruction boundary of the original. */
bool xol_rewind(bool stepping);

#endif
