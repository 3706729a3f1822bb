/* Runs the plugins' hooks. A plugin is trusted as the monitor is: it runs with the monitor's PKRU, on its
 * stack. It may make calls and allocate, so the caller of each function here must hold no lock. Signal
 * handlers wait until the thread leaves the monitor, so one hook never interrupts another on the same thread.
 */
#ifndef LZBOX_MONITOR_PLUGINS_PLUGIN_H
#define LZBOX_MONITOR_PLUGINS_PLUGIN_H

#include "abi/hooks.h"
#include "monitor/core/call.h"

#include <elf.h>
#include <signal.h>

/* plugin.c: the life of a process. */

/* Takes the vDSO out of the auxiliary vector if a plugin asks for that. lz_auxv goes on reading the vector.
 */
void plugins_prepare(Elf64_auxv_t *auxv);

/* Starts the plugins, once the program is loaded and its registers are set. */
void plugins_start(const char *program);

/* A new thread or process calls this before it runs any of the program. */
void plugins_born(bool forked);

/* A fork runs between these two, with every hook that has a libc finished. `result` is clone's. */
void plugins_before_fork(void);
void plugins_after_fork(int64_t result);

/* These may be called under any signal mask. */
void plugins_exit(enum lz_event event, int32_t status);
void plugins_exec(const char *program);
void plugins_signalled(int32_t number);
bool plugins_admit_signal(const siginfo_t *info); /* false if the program is not to get it now */

/* Kills the process, with the plugin's name, if this fault inside the monitor is a plugin's. `is_certain`: it
 * has come twice, so the program has not forged it. */
void plugins_check_fault(const siginfo_t *info, uint64_t address, bool is_certain);

/* The name of the plugin whose hook this thread is in, or NULL. */
const char *plugins_running(void);

/* chain.c: system calls. The first returns the call to make, or NULL if there is none to make now. The second
 * takes and returns what a handler does. */
const struct call *plugins_before(const struct call *call);
int64_t plugins_after(const struct call *call, bool was_made, int64_t result);

/* function.c: named functions. */

/* The return address of a function whose return is hooked. It is the kernel's, so the return faults. */
#define RETURN_TRAP (-UINT64_C(0x2000))

/* After a fault. If it was at the entry or the return of a hooked function, runs the hooks and returns true.
 */
bool plugins_function_trapped(void);

/* A signal has wound the thread back from the address `from`. If that undid the start of a hooked function,
 * the hooks will not run a second time. */
void plugins_rewound(uint64_t from);

#endif
