/* Writes signal frames on the program's stack, laid out as the kernel's are, and emulates rt_sigreturn from
 * them. The kernel never reads these frames. They are the program's memory, so they are reached only under
 * its PKRU, and nothing is restored from them that the program could not set by itself. */
#include "gate/call.h"
#include "gate/program.h"
#include "gate/vector.h"
#include "runtime/string.h"
#include "sigstack/internal.h"

#define RED_ZONE 128
#define CONTEXT_FLAGS 7 /* UC_FP_XSTATE, UC_SIGCONTEXT_SS and UC_STRICT_RESTORE_SS */
#define USER32_CS 0x23
#define FLAGS_HANDLER_CLEARS 0x10500 /* TF, DF and RF */
#define FLAGS_RESTORED 0x50dd5       /* the kernel's FIX_EFLAGS */
#define XFEATURES_LEGACY 3
#define PKRU_INITIAL 0x55555554 /* what the kernel starts a process with */

/* The bytes of an XSAVE area that are left to software, and the header after them. */
struct xstate_label {
    uint32_t magic, extended_size;
    uint64_t features;
    uint32_t size, padding[7];
    uint64_t header[8];
};
#define LABEL_OFFSET (XSTATE_MIN - sizeof(struct xstate_label))

void frame_take_vectors(const void *saved)
{
    uint8_t *xstate = thread_self()->visible.xstate;
    if (saved != NULL) {
        memcpy(xstate, saved, machine.xstate_size);
    } else {
        vector_save(xstate);
        vector_reset();
    }
}

/* Completes the XSAVE area as the kernel does. With the legacy bits set, a handler's edits to x87 and SSE
 * state count. */
static void label_xstate(struct visible *visible)
{
    static const uint32_t end = FP_XSTATE_MAGIC2;
    struct xstate_label *label = (struct xstate_label *)(visible->xstate + LABEL_OFFSET);
    const uint64_t present = label->header[0] | XFEATURES_LEGACY | (machine.xfeatures & XFEATURE_PKRU);
    *label = (struct xstate_label){.magic = FP_XSTATE_MAGIC1,
                                   .extended_size = machine.xstate_size + sizeof end,
                                   .features = machine.xfeatures,
                                   .size = machine.xstate_size,
                                   .header = {present}};
    memcpy(visible->xstate + machine.xstate_size, &end, sizeof end);
    if ((machine.xfeatures & XFEATURE_PKRU) != 0)
        *(uint64_t *)(visible->xstate + machine.pkru_offset) = machine.keys ? visible->pkru : PKRU_INITIAL;
}

static bool restore_xstate(uint64_t address)
{
    struct xstate_label label = {0};
    if (address != 0 && !program_load(&label, address + LABEL_OFFSET, offsetof(struct xstate_label, header)))
        return false;
    const uint64_t features =
        vector_features(label.magic == FP_XSTATE_MAGIC1 ? label.features : XFEATURES_LEGACY);
    if (address == 0 || features != vector_features(UINT64_MAX))
        vector_reset();
    return address == 0 || program_xrstor(address, features);
}

bool frame_push(const siginfo_t *info, const struct action *action, uint64_t saved_mask)
{
    struct signal_state *state = signal_state();
    struct visible *visible = &thread_self()->visible;
    struct registers *registers = &visible->registers;
    const stack_t stack = state->altstack;

    uint64_t top = registers->rsp - RED_ZONE;
    const bool entering = (action->flags & SA_ONSTACK) != 0 && stack.ss_size != 0 && !altstack_holds(top);
    if (entering)
        top = (uint64_t)stack.ss_sp + stack.ss_size;
    const uint64_t xstate = (top - machine.xstate_size - sizeof(uint32_t)) & ~UINT64_C(63);
    const uint64_t address = xstate - FRAME_XSTATE_OFFSET;
    if ((entering || altstack_holds(registers->rsp)) && address - 1 - (uint64_t)stack.ss_sp >= stack.ss_size)
        return false;

    struct frame *frame = (struct frame *)(visible->frame + sizeof visible->frame - FRAME_XSTATE_OFFSET);
    label_xstate(visible);
    *frame = (struct frame){
        .return_address = action->restorer,
        .context = {.flags = CONTEXT_FLAGS,
                    .stack = stack,
                    .registers = *registers,
                    .cs = (uint16_t)visible->cs,
                    .ss = USER_SS,
                    .error = state->fault.error,
                    .trap = state->fault.trap,
                    .old_mask = saved_mask,
                    .fault_address = state->fault.address,
                    .xstate = xstate,
                    .mask = saved_mask},
        .info = *info,
    };
    if ((action->flags & SA_RESTORER) == 0 ||
        !program_store_visible(address, frame, FRAME_XSTATE_OFFSET + machine.xstate_size + sizeof(uint32_t)))
        return false;

    if ((stack.ss_flags & SS_AUTODISARM) != 0)
        state->altstack = (stack_t){.ss_flags = SS_DISABLE};
    registers->rdi = info->si_signo;
    registers->rsi = address + offsetof(struct frame, info);
    registers->rdx = address + offsetof(struct frame, context);
    state->last_context = registers->rdx;
    registers->rax = 0;
    registers->rsp = address;
    registers->rip = action->handler;
    registers->flags &= ~(uint64_t)FLAGS_HANDLER_CLEARS;
    visible->cs = USER_CS;
    return true;
}

/* Restores nothing that the program could not set by itself: not PKRU, the selector or %gs. */
int64_t sigstack_sigreturn(void)
{
    struct visible *visible = &thread_self()->visible;
    struct kernel_ucontext context;
    _Static_assert(sizeof context == WIDE_LOAD_SIZE, "one load");
    /* The handler's vector registers are of no more use, whatever follows. */
    if (!program_load_wide(&context, visible->registers.rsp)) {
        sigstack_force(&protection_fault);
        return REGISTERS_SET;
    }
    if (mask_set(context.mask & ~UNBLOCKABLE) < 0)
        return INTERRUPTED;
    altstack_set(&context.stack);
    context.registers.flags =
        (context.registers.flags & FLAGS_RESTORED) | (visible->registers.flags & ~FLAGS_RESTORED);
    visible->registers = context.registers;
    visible->cs = (context.cs | 3) == USER32_CS ? USER32_CS : USER_CS;
    if (!restore_xstate(context.xstate)) {
        vector_reset();
        sigstack_force(&protection_fault);
    }
    return REGISTERS_SET;
}
