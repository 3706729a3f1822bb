#include "cli/launch/frame_probe.h"

#include <cpuid.h>
#include <signal.h>
#include <stddef.h>
#include <string.h>
#include <ucontext.h>

#define SOFTWARE_BYTES 464 /* their offset in the XSAVE area */
#define CPUID_XSAVE 0xd
#define COMPONENT_PKRU 9

static _Alignas(64) uint8_t stack[16 * PAGE];
static uint32_t depth;
static ptrdiff_t xstate_offset;
static struct _fpx_sw_bytes label;

static void measure(int number, siginfo_t *info, void *pointer)
{
    (void)number;
    (void)info;
    const ucontext_t *context = pointer;
    /* The frame starts with the return address, just before the context. */
    const uint8_t *frame = (const uint8_t *)context - sizeof(uint64_t);
    depth = (uint32_t)(stack + sizeof stack - frame);
    xstate_offset = (const uint8_t *)context->uc_mcontext.fpregs - frame;
    memcpy(&label, (const uint8_t *)context->uc_mcontext.fpregs + SOFTWARE_BYTES, sizeof label);
}

bool frame_probe(struct machine *found)
{
    const struct sigaction action = {.sa_sigaction = measure, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    struct sigaction old_action;
    sigset_t probe;
    sigset_t old_mask;
    sigemptyset(&probe);
    sigaddset(&probe, SIGURG);
    /* The program inherits the mask and the disposition; execve drops the stack. */
    if (sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL) != 0 ||
        sigaction(SIGURG, &action, &old_action) != 0 || sigprocmask(SIG_UNBLOCK, &probe, &old_mask) != 0 ||
        raise(SIGURG) != 0 || sigprocmask(SIG_SETMASK, &old_mask, NULL) != 0 ||
        sigaction(SIGURG, &old_action, NULL) != 0)
        return false;
    unsigned int unused = 0;
    __cpuid_count(CPUID_XSAVE, COMPONENT_PKRU, unused, found->pkru_offset, unused, unused);
    found->frame_depth = depth;
    found->xstate_size = label.xstate_size;
    found->xfeatures = label.xstate_bv;
    return label.magic1 == FP_XSTATE_MAGIC1 && label.xstate_size + sizeof(uint32_t) <= XSTATE_MAX &&
           xstate_offset == FRAME_XSTATE_OFFSET;
}
