/* Repairs what a reserved signal has done to a system call of the program's. The kernel takes each such
 * signal to a handler, even one that the program blocks or ignores, and so interrupts calls that it natively
 * would not.
 *
 * A signal frame does not hold the number of the call. The monitor knows it for a call that it has made. For
 * one that ran in place it reads the number from the instructions before the `syscall`, and leaves the call
 * alone if they do not show it. The repair is to run the `syscall` again, as the program, so a wrong guess
 * could allow nothing. */
#include "abi/settings.h"
#include "abi/syscall_table.h"
#include "gate/program.h"
#include "runtime/string.h"
#include "sigstack/internal.h"

#include <errno.h>
#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>

#define SYSCALL_SIZE 2
#define REACH 32 /* how far before the end of a `syscall` its number is looked for */

enum { REX_B = 1, REX_R = 4 };
enum { XOR = 0x31, MOVSXD = 0x63, STORE = 0x89, LOAD = 0x8b, MOV_EAX = 0xb8, MOV_EDI = 0xbf };

/* Returns the length of an instruction that loads an argument and leaves %rax alone, or 0 for any other. */
static size_t argument_length(const uint8_t *code)
{
    const uint8_t rex = (code[0] & 0xf0) == 0x40 ? code[0] : 0;
    const size_t prefix = rex != 0;
    const uint8_t opcode = code[prefix];
    const uint8_t modrm = code[prefix + 1];
    if (opcode >= MOV_EAX && opcode <= MOV_EDI && (rex == 0 ? opcode != MOV_EAX : rex == (0x40 | REX_B)))
        return prefix + 5;
    if ((opcode == XOR || opcode == STORE) && modrm >= 0xc0 && ((modrm & 7) != 0 || (rex & REX_B) != 0))
        return prefix + 2;
    if ((opcode != LOAD && opcode != MOVSXD) || ((modrm & 0x38) == 0 && (rex & REX_R) == 0))
        return 0;
    return modrm >= 0xc0            ? prefix + 2
           : (modrm & 0xc7) == 0x44 ? prefix + 4
                                    : 0; /* a register, or the stack */
}

/* Returns the length of an instruction that sets %rax to a call's number, or 0. */
static size_t number_length(const uint8_t *code, uint32_t *number)
{
    *number = 0;
    if (code[0] == XOR && code[1] == 0xc0)
        return 2;
    const size_t opcode = code[0] == MOV_EAX ? 1 : memcmp(code, "\x48\xc7\xc0", 3) == 0 ? 3 : 0;
    memcpy(number, code + opcode, sizeof *number);
    return opcode != 0 && *number < SYSCALL_LIMIT ? opcode + sizeof *number : 0;
}

static uint32_t number_before(uint64_t end)
{
    uint8_t code[REACH + 8] = {0};
    const size_t last = REACH - SYSCALL_SIZE;
    if (!program_load(code, end - REACH, REACH) || code[last] != 0x0f || code[last + 1] != 0x05)
        return NO_CALL_MADE;
    for (size_t start = last; start-- > 0;) {
        uint32_t number = 0;
        size_t at = start;
        /* A byte that could be a prefix would make it a load of another register. */
        if (start == 0 || (code[start - 1] & 0xf1) != (0x40 | REX_B))
            for (size_t length = number_length(code + at, &number); length != 0 && (at += length) < last;)
                length = argument_length(code + at);
        if (at == last)
            return number;
    }
    return NO_CALL_MADE;
}

static bool would_trap(uint32_t number, const struct registers *found)
{
    const struct syscall_row *row = syscall_row(number);
    const uint64_t arguments[] = {found->rdi, found->rsi, found->rdx, found->r10, found->r8, found->r9};
    return settings.gated[number] ||
           (row->class == CLASS_FREE_IF
                ? arguments[row->index] != row->value ||
                      ((row->flags & ONLY_FREE_OPTIONS) != 0 && !is_free_option(arguments[row->index + 1]))
                : row->class != CLASS_FREE && row->class != CLASS_METADATA);
}

void restart_inspect(int32_t signal)
{
    struct registers *found = program_registers();
    const bool interrupted = (int64_t)found->rax == -EINTR;
    if (found->rcx != found->rip || (!interrupted && (signal != SIGSYS || found->rax >= SYSCALL_LIMIT)))
        return;
    sigstack_unblock();
    const uint32_t number = number_before(found->rip);
    if (interrupted)
        signal_state()->call = number;
    else if (number == found->rax &&
             would_trap(number, found)) /* a SIGSYS from outside has swallowed the trap's */
        found->rip -= SYSCALL_SIZE;
}

/* The kernel keeps the deadline of these for restart_syscall, until the next rt_sigreturn. */
static bool has_restart_block(uint32_t number, const struct registers *registers)
{
    const uint32_t operation = (uint32_t)registers->rsi & FUTEX_CMD_MASK;
    return number == SYS_nanosleep || number == SYS_poll ||
           (number == SYS_clock_nanosleep && (registers->rsi & TIMER_ABSTIME) == 0) ||
           (number == SYS_futex && operation == FUTEX_WAIT && registers->r10 != 0);
}

void restart_interrupted(void)
{
    struct registers *registers = program_registers();
    const uint32_t number = signal_state()->call;
    /* The EINTR of rt_sigreturn is an earlier call's, and close has closed its descriptor all the same. */
    if ((int64_t)registers->rax != -EINTR || number == NO_CALL_MADE || number == SYS_rt_sigreturn ||
        number == SYS_close)
        return;
    registers->rax =
        has_restart_block(number, registers) && !signal_state()->resumed ? SYS_restart_syscall : number;
    registers->rip -= SYSCALL_SIZE;
}
