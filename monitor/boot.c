/* The start of every monitor, after lzbox or the program has called execve. See boot.h. */
#include "monitor/boot.h"

#include "gate/gate.h"
#include "gate/vector.h"
#include "monitor/calls/clone.h"
#include "monitor/calls/exec.h"
#include "monitor/calls/seccomp.h"
#include "monitor/code/code.h"
#include "monitor/code/names.h"
#include "monitor/code/stub.h"
#include "monitor/core/call.h"
#include "monitor/core/space.h"
#include "monitor/domains/domain.h"
#include "monitor/paths/own_exe.h"
#include "monitor/plugins/plugin.h"
#include "monitor/reports/audit_ring.h"
#include "monitor/reports/report.h"
#include "monitor/reports/tracer.h"
#include "monitor/startup.h"

#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/mman.h>

#define INITIAL_FLAGS 0x202
#define BOOT_STACK (10 * PAGE) /* about what loading a program touches */

static struct startup startup;

static void require(bool done, const char *step)
{
    if (!done)
        report_fatal(EXIT_UNUSABLE, "cannot lock the sandbox down: %s failed; see lzbox --doctor", step);
}

static void protect_image(void)
{
    const uint64_t size = space_end() - image_start();
    if (machine.keys) {
        for (int64_t key = KEY_PRIVATE; key <= KEY_SHARED; key++)
            require(AS_MONITOR(SYS_pkey_alloc, 0, 0) == key, "pkey_alloc");
        for (const struct segment *part = settings.segments;
             part < settings.segments + settings.segment_count; part++)
            require(keys_protect(part->start, part->end - part->start, part->protection, KEY_PRIVATE) == 0,
                    "pkey_mprotect");
    }
    require(domains_protect(), "giving each domain its key and its heap");
    require(AS_MONITOR(SYS_madvise, image_start(), size, MADV_DONTDUMP) == 0, "madvise");
    /* A second wall, which kernels before 6.10 lack. */
    const int64_t sealed = AS_MONITOR(SYS_mseal, image_start(), size, 0);
    require(sealed == 0 || sealed == -ENOSYS || sealed == -EPERM, "mseal");
}

void boot(uint64_t *stack)
{
    require(startup_read(&startup, stack), "reading the handover");
    protect_image();
    if (startup.fd == HANDOVER_FIRST) {
        const uint64_t all = UINT64_MAX;
        AS_MONITOR(SYS_rt_sigprocmask, SIG_SETMASK, &all, &startup.saved_signals.mask, sizeof all);
    }
    struct task *task = task_first();
    require(task != NULL, "mapping the monitor's memory");
    /* One call is cheaper than a fault for each page. */
    AS_MONITOR(SYS_madvise, page_up((uint64_t)task->thread.stack) - BOOT_STACK, BOOT_STACK,
               MADV_POPULATE_WRITE);
    gate_begin(&task->thread);
}

static _Noreturn void cannot_run(int64_t result)
{
    report_fatal(result == -ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, "cannot run %s: %s", startup.filename,
                 error_text(result));
}

/* The first monitor installs the filter, which lasts. */
static void install_filter(void)
{
    const struct sock_fprog filter = {settings.filter_length, (struct sock_filter *)settings.filter};
    require(AS_MONITOR(SYS_seccomp, SECCOMP_SET_MODE_FILTER, 0, &filter) == 0, "seccomp");
}

/* Checks the program as any execve would. A script needs other arguments, and so another monitor. */
static int32_t check_program(void)
{
    int64_t result = INTERRUPTED;
    while (result == INTERRUPTED) {
        sigstack_finish();
        result = exec_program(AT_FDCWD, startup.filename, startup.argv, startup.envp, 0, &startup.loader_fd);
    }
    if (result < 0)
        cannot_run(result);
    return (int32_t)result;
}

static void begin_program(void)
{
    struct loaded loaded = {0};
    stub_init(startup.stack, startup.vdso);
    const struct own_exe_range file = own_exe_keep(startup.fd);
    regions_set(&(struct region){file.start, file.end, .kind = REGION_STUBS});
    const int64_t result =
        load_program(startup.fd, startup.loader_fd, startup.stack, startup.random, &loaded);
    if (result < 0)
        cannot_run(result);
    const struct code_name *name = region_at(loaded.entry, loaded.entry + 1).name;
    own_exe_set_name(name != NULL ? name->path : startup.filename);
    AS_MONITOR(SYS_close, startup.fd);
    tracer_note(TRACE_STARTED, 0);
    plugins_prepare(startup.auxv);
    require(startup_describe(&startup, &loaded), "writing the auxiliary vector");

    clone_arm(loaded.start);
    vector_reset();
    *program_registers() =
        (struct registers){.rip = loaded.start, .rsp = startup.stack, .flags = INITIAL_FLAGS};
    plugins_start(startup.filename);
}

void boot_finish(void)
{
    task_self()->pid = task_self()->tid = (int32_t)AS_MONITOR(SYS_getpid);
    require(sigstack_arm() && sigstack_init(&process_actions, startup.saved_signals),
            "installing the signal handler");
    sigstack_join(task_self()->pid, task_self()->tid);
    task_self()->lineage = startup.lineage;
    startup_name(&startup);
    if (startup.root != NULL)
        task_set_root(startup.root);
    require(clone_after_exec(), "unshare");
    if (!audit_ring_attach())
        report_fatal(EXIT_UNUSABLE,
                     "cannot run %s: the process that writes the reports is out of reach; it has ended, or a "
                     "Landlock scope of the program's hides abstract sockets",
                     startup.filename);
    sigstack_unblock();
    require(seccomp_adopt(startup.filters, startup.filters_size / sizeof(struct sock_filter)),
            "taking over the program's seccomp filters");
    require(startup.vdso == 0 || code_adopt_vdso(startup.vdso, startup.fd == HANDOVER_FIRST),
            "scanning the vDSO");
    if (startup.fd == HANDOVER_FIRST)
        install_filter();
    if (startup.fd < 0)
        startup.fd = check_program();
    begin_program();
}

/* Zydis imports these two. */
_Noreturn void __stack_chk_fail(void);
_Noreturn void __assert_fail(void);

void __stack_chk_fail(void)
{
    monitor_tampered("the decoder's stack is corrupt");
}

void __assert_fail(void)
{
    monitor_tampered("an assertion in the decoder failed");
}
