/* Sets up the context of thread.h, and holds the data that the command or the boot fills in for the gate. */
#include "gate/thread.h"

#include "gate/domain_switch.h"
#include "gate/keys.h"
#include "include/lzbox/domain.h"

#include <sys/mman.h>

/* The command fills this in, and the monitor can only read it. */
__attribute__((section(".filled_in"))) struct machine machine;

const struct domain_entry *domain_entries;
uint32_t domain_entry_count;

GS_CHECK(visible.domain_enter, LZ_DOMAIN_GS_ENTER);
GS_CHECK(visible.domain_enter_six, LZ_DOMAIN_GS_ENTER_SIX);
GS_CHECK(visible.domain_syscall, LZ_DOMAIN_GS_SYSCALL);

bool thread_protect(struct thread *thread, struct thread_stack *stack)
{
    const uint64_t visible = (uint64_t)&thread->visible - thread_shift();
    return keys_protect(visible, PAGE, PROT_READ | PROT_WRITE, KEY_VISIBLE) == 0 &&
           (!machine.confines ||
            keys_protect(visible + PAGE, PAGE, PROT_READ | PROT_WRITE, KEY_COMMON) == 0) &&
           (!machine.shared_landing ||
            keys_protect((uint64_t)stack->landing, LANDING_SIZE, PROT_READ | PROT_WRITE, KEY_SHARED) == 0);
}

void thread_prepare(struct thread *thread, struct thread_stack *stack, struct signal_state *signals)
{
    thread->self = thread;
    thread->stack = stack->landing;
    thread->frame = (uint64_t)(stack + 1) - machine.frame_depth;
    *(uint64_t *)thread->frame = 0; /* the marker: see sigstack/entry.S */
    thread->state = THREAD_INSIDE;
    thread->has_altstack = false;
    thread->interrupt = false;
    thread->locks = 0;
    thread->backend = (struct backend_state){0};
    thread->domain = 0;
    thread->domain_switch.disturbed = false;
    thread->domain_switch.timer = 0;
    thread->signals = signals;
    thread->visible.domain_enter_six = domain_switch_enter_six;
    thread->visible.domain_enter = domain_switch_enter;
    thread->visible.domain_syscall = domain_switch_syscall;
    thread->visible.avx512 = (machine.xfeatures & XFEATURES_AVX512) != 0;
    thread->visible.cs = USER_CS;
    thread->visible.iret_address = thread->visible.iret;
    thread->visible.pkru = thread->domain_switch.program_pkru = PKRU_PROGRAM ^ machine.pkru_change;
    thread->visible.selector = SELECTOR_OPEN;
}
