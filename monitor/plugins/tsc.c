/* Emulates a trapped RDTSC or RDTSCP, and keeps the program from turning the trap off. */
#include "monitor/plugins/tsc.h"

#include "abi/settings.h"
#include "gate/program.h"
#include "monitor/paths/name_cache.h"
#include "monitor/plugins/state.h"
#include "monitor/reports/decision.h"
#include "runtime/string.h"
#include "sigstack/sigstack.h"

#include <linux/prctl.h>

static bool is_wanted(void)
{
    return settings.hooks != NULL && settings.hooks->trap_tsc;
}

bool tsc_trap(void)
{
    name_cache_stop_clock();
    return AS_MONITOR(SYS_prctl, PR_SET_TSC, PR_TSC_SIGSEGV) == 0;
}

static uint64_t read_counter(uint32_t *processor)
{
    if (AS_MONITOR(SYS_prctl, PR_SET_TSC, PR_TSC_ENABLE) < 0)
        monitor_tampered("RDTSC cannot be run for it");
    const uint64_t counter = __builtin_ia32_rdtscp(processor);
    if (!tsc_trap())
        monitor_tampered("RDTSC cannot be trapped again");
    return counter;
}

bool tsc_trapped(void)
{
    static const uint8_t rdtsc[] = {0x0f, 0x31};
    static const uint8_t rdtscp[] = {0x0f, 0x01, 0xf9};
    struct registers *registers = program_registers();
    uint8_t code[sizeof rdtscp] = {0};
    if (!is_wanted())
        return false;
    program_read(code, registers->rip, sizeof code);
    const bool with_processor = memcmp(code, rdtscp, sizeof rdtscp) == 0;
    if (!with_processor && memcmp(code, rdtsc, sizeof rdtsc) != 0)
        return false;
    uint32_t processor = 0;
    uint64_t counter = read_counter(&processor);
    attempt_begin(plugin_state());
    FOR_PLUGINS (i)
        if (plugin_at(i)->rdtsc != NULL)
            AS_PLUGIN(i, counter = plugin_at(i)->rdtsc(counter));
    registers->rax = (uint32_t)counter;
    registers->rdx = counter >> 32;
    if (with_processor)
        registers->rcx = processor;
    registers->rip += with_processor ? sizeof rdtscp : sizeof rdtsc;
    return true;
}

/* As far as the program can tell, the instructions are enabled, and stay so. */
int64_t tsc_prctl(const struct call *call)
{
    static const int32_t enabled = PR_TSC_ENABLE;
    if (int_arg(call, 0) == PR_SET_TSC)
        name_cache_stop_clock();
    if (!is_wanted())
        return pass(call);
    if (int_arg(call, 0) == PR_GET_TSC)
        return program_store(call->arg[1], &enabled, sizeof enabled) ? 0 : -EFAULT;
    if (int_arg(call, 1) == PR_TSC_SIGSEGV)
        return refuse(EPERM, "a plugin has RDTSC", "PR_SET_TSC");
    return int_arg(call, 1) == PR_TSC_ENABLE ? 0 : -EINVAL;
}
