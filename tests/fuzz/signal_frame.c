/* The real frame, alternate stack and mask code, over a mock of the gate whose program has one block of
 * memory. */
/* NOLINTBEGIN(bugprone-suspicious-include): the monitor's layers are not built as libraries for glibc */
#include "sigstack/altstack.c"
#include "sigstack/frame.c"
#include "sigstack/mask.c"
/* NOLINTEND(bugprone-suspicious-include) */

#include <asm/prctl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "not %s\n", #condition), abort()))

enum { BASE = 0x10000, MEMORY_SIZE = 0x4000, VECTOR_OFFSET = 160, FEATURES = 0x2e7, XSTATE_SIZE = 2696 };

struct input {
    struct registers registers;
    struct action action;
    uint64_t mask, vectors;
    uint16_t stack_pointer, altstack_start, altstack_size;
    uint8_t altstack_flags, choices;
};
enum { WILD_STACK = 1, COMPATIBILITY_MODE = 2, SIGNAL_HELD = 4, SPOIL_LABEL = 8, NO_RESTORER = 16 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

struct machine machine = {
    .keys = true, .xstate_size = XSTATE_SIZE, .pkru_offset = XSTATE_SIZE - 8, .xfeatures = FEATURES};
static struct thread mock_thread;
static struct signal_state mock_state;
static uint8_t memory[MEMORY_SIZE];
static uint64_t vectors; /* stands for all the vector registers */
static uint64_t real_mask;
static bool forced_segv;

static uint8_t *reach(uint64_t address, size_t size)
{
    return address - BASE <= MEMORY_SIZE && size <= MEMORY_SIZE - (address - BASE) ? memory + (address - BASE)
                                                                                   : NULL;
}

bool program_load(void *to, uint64_t from, size_t size)
{
    const uint8_t *bytes = reach(from, size);
    return bytes != NULL && memcpy(to, bytes, size);
}

bool program_store(uint64_t to, const void *from, size_t size)
{
    uint8_t *bytes = reach(to, size);
    return bytes != NULL && memcpy(bytes, from, size);
}

bool program_store_visible(uint64_t to, const void *from, size_t size)
{
    const uint8_t *visible = (const uint8_t *)&mock_thread.visible;
    CHECK((const uint8_t *)from >= visible &&
          (const uint8_t *)from + size <= visible + sizeof mock_thread.visible);
    return program_store(to, from, size);
}

bool program_load_wide(void *to, uint64_t from)
{
    vectors = UINT64_MAX;
    return program_load(to, from, WIDE_LOAD_SIZE);
}

void vector_save(void *to)
{
    CHECK((uintptr_t)to % 64 == 0);
    memcpy((uint8_t *)to + VECTOR_OFFSET, &vectors, sizeof vectors);
}

bool program_xrstor(uint64_t from, uint64_t features)
{
    CHECK((features & XFEATURE_PKRU) == 0 && (features & ~(uint64_t)FEATURES) == 0);
    return from % 64 == 0 && program_load(&vectors, from + VECTOR_OFFSET, sizeof vectors);
}

void vector_reset(void)
{
    vectors = 0;
}

int64_t gate_wait(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    (void)c, (void)d, (void)e, (void)f;
    CHECK(number == SYS_rt_sigprocmask && a == SIG_SETMASK);
    if (mock_thread.interrupt)
        return INTERRUPTED;
    real_mask = *(const uint64_t *)b;
    CHECK((real_mask & RESERVED_SIGNALS) == 0);
    return 0;
}

/* Frames need no other call. */
int64_t gate_syscall(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    (void)a, (void)b, (void)c, (void)d, (void)e, (void)f, (void)number;
    abort();
}

int64_t gate_delegate(uint64_t a, uint64_t b, uint64_t c, uint64_t d, uint64_t e, uint64_t f, uint64_t number)
{
    return gate_syscall(a, b, c, d, e, f, number);
}

uint64_t pending_reserved(void)
{
    return 0;
}

bool take_reserved(uint64_t set, siginfo_t *info)
{
    (void)set, (void)info;
    return false;
}

const siginfo_t protection_fault = {.si_signo = SIGSEGV};

void sigstack_force(const siginfo_t *info)
{
    (void)info;
    forced_segv = true;
}

/* glibc leaves %gs alone, so the real thread_self() serves. */
static void set_up(const struct input *input)
{
    static bool based;
    if (!based)
        CHECK(syscall(SYS_arch_prctl, ARCH_SET_GS, &mock_thread + 1) == 0);
    based = true;
    mock_thread.self = &mock_thread;
    mock_thread.signals = &mock_state;
    mock_thread.interrupt = forced_segv = false;
    mock_thread.visible = (struct visible){.cs = input->choices & COMPATIBILITY_MODE ? USER32_CS : USER_CS,
                                           .pkru = PKRU_PROGRAM,
                                           .selector = SELECTOR_OPEN};
    mock_state = (struct signal_state){.mask = input->mask & ~UNBLOCKABLE, .altstack.ss_flags = SS_DISABLE};
    real_mask = mock_state.mask & ~RESERVED_SIGNALS;
    vectors = input->vectors;
    memset(memory, 0, sizeof memory);

    const int flags = (input->altstack_flags & 3) | (input->altstack_flags & 4 ? SS_AUTODISARM : 0);
    altstack_set(&(stack_t){(void *)(BASE + (uintptr_t)input->altstack_start % MEMORY_SIZE), flags,
                            input->altstack_size % MEMORY_SIZE});
    mock_thread.visible.registers = input->registers;
    mock_thread.visible.registers.flags &= FLAGS_RESTORED;
    if ((input->choices & WILD_STACK) == 0)
        mock_thread.visible.registers.rsp = BASE + MEMORY_SIZE - input->stack_pointer % MEMORY_SIZE;
}

/* Whatever the frame says, only the registers and the mode may change. */
static int64_t checked_return(void)
{
    struct visible wanted = mock_thread.visible;
    const int64_t result = sigstack_sigreturn();
    const struct visible *found = &mock_thread.visible;
    CHECK(result == REGISTERS_SET || result == INTERRUPTED);
    CHECK(found->pkru == PKRU_PROGRAM && found->selector == SELECTOR_OPEN);
    CHECK(found->cs == USER_CS || found->cs == USER32_CS);
    CHECK(((found->registers.flags ^ wanted.registers.flags) & ~(uint64_t)FLAGS_RESTORED) == 0);
    CHECK(found->iret_address == wanted.iret_address &&
          memcmp(found->iret, wanted.iret, sizeof wanted.iret) == 0);
    CHECK(thread_self() == &mock_thread && (mock_state.mask & UNBLOCKABLE) == 0);
    if (result == INTERRUPTED)
        CHECK(memcmp(&found->registers, &wanted.registers, sizeof wanted.registers) == 0);
    else
        CHECK(real_mask == (mock_state.mask & ~RESERVED_SIGNALS));
    return result;
}

/* Leaves things as the handler's `ret` into its restorer does. */
static bool push(const struct input *input)
{
    struct action action = input->action;
    action.flags = input->choices & NO_RESTORER ? action.flags & ~SA_RESTORER : action.flags | SA_RESTORER;
    const uint64_t saved = mock_state.mask;
    const uint64_t vectors_before = vectors;
    frame_take_vectors(NULL);
    if (!frame_push(&(siginfo_t){.si_signo = SIGUSR1}, &action, saved)) {
        vectors = vectors_before;
        return false;
    }
    struct registers *registers = program_registers();
    CHECK(registers->rip == action.handler && registers->rsp % 16 == 8 && (registers->flags & FLAG_TF) == 0);
    CHECK(mask_set((saved | action.mask) & ~UNBLOCKABLE) == 0);
    registers->rsp += sizeof(uint64_t);
    return true;
}

static void expect_identity(const struct input *input)
{
    set_up(input);
    const struct visible before = mock_thread.visible;
    const struct signal_state signals = mock_state;
    if (push(input))
        CHECK(checked_return() == REGISTERS_SET && !forced_segv);
    CHECK(memcmp(&mock_thread.visible.registers, &before.registers, sizeof before.registers) == 0);
    CHECK(mock_thread.visible.cs == before.cs && vectors == input->vectors &&
          mock_state.mask == signals.mask);
    CHECK(mock_state.altstack.ss_sp == signals.altstack.ss_sp &&
          mock_state.altstack.ss_size == signals.altstack.ss_size &&
          mock_state.altstack.ss_flags == signals.altstack.ss_flags);
}

/* The rest of the input flips bits of a real frame, or of the label of its XSAVE area. */
static void return_spoilt(const struct input *input, const uint8_t *flips, size_t size)
{
    set_up(input);
    struct kernel_ucontext context = {0};
    const bool pushed = push(input) && program_load(&context, program_registers()->rsp, sizeof context);
    const uint64_t start = pushed && (input->choices & SPOIL_LABEL) != 0 ? context.xstate + LABEL_OFFSET
                                                                         : program_registers()->rsp;
    for (size_t i = 0; i < size && reach(start + i, 1) != NULL; i++)
        *reach(start + i, 1) ^= flips[i];
    mock_thread.interrupt = (input->choices & SIGNAL_HELD) != 0;
    checked_return();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct input input = {0};
    const size_t used = lesser(size, sizeof input);
    memcpy(&input, data, used);
    expect_identity(&input);
    return_spoilt(&input, data + used, size - used);
    return 0;
}
