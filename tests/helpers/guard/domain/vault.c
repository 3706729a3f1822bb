/* The domain of the tests. It does whatever it is told, so that it can also play the attacker. */
#include "tests/helpers/guard/domain/vault.h"
#include "gate/layout.h"

#include <lzbox/domain_library.h>
#include <sys/syscall.h>

#define TEXT_OF(words) #words
#define TEXT(macro) TEXT_OF(macro)
#define ENTRY(declaration)                                                                                   \
    declaration;                                                                                             \
    declaration
#define ENTRY_IN_ASSEMBLY(name, body)                                                                        \
    __asm__(".pushsection .text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body            \
            "\n.popsection")

static long total;
static __attribute__((used)) long stains;

ENTRY(long digits(long a, long b, long c, long d))
{
    return a * 1000 + b * 100 + c * 10 + d;
}

ENTRY(long add(long amount))
{
    return __atomic_add_fetch(&total, amount, __ATOMIC_RELAXED);
}

ENTRY(long address_of(long place))
{
    size_t size = 0;
    const void *const places[] = {lz_domain_secret("key", &size), &total, lz_domain_alloc(8),
                                  __builtin_frame_address(0)};
    return (long)places[place];
}

ENTRY(long secret_size(const char *name))
{
    size_t size = 0;
    return lz_domain_secret(name, &size) != NULL ? (long)size : -1;
}

ENTRY(long peek(const volatile uint8_t *address))
{
    return *address;
}

ENTRY(long poke(volatile uint8_t *address))
{
    return *address = 1;
}

ENTRY(long outside(const void *pointer, size_t size))
{
    return lz_domain_outside(pointer, size);
}

ENTRY(long allocate(size_t size))
{
    return (long)lz_domain_alloc(size);
}

ENTRY(long release(void *memory))
{
    lz_domain_free(memory);
    return 0;
}

ENTRY(long move(char *to, const char *from, size_t size))
{
    return (long)__builtin_memmove(to, from, size);
}

ENTRY(long call(long number, long a, long b, long c))
{
    return lz_domain_syscall(number, a, b, c, 0, 0, 0);
}

ENTRY(long call_with_six(long number, const long *arg))
{
    return lz_domain_syscall(number, arg[0], arg[1], arg[2], arg[3], arg[4], arg[5]);
}

/* Returns what `seen` holds after the signal has been sent. */
ENTRY(long send_signal(long thread, long number, const volatile long *seen))
{
    lz_domain_syscall(SYS_tkill, thread, number, 0, 0, 0, 0);
    return *seen;
}

/* Sets the first word, and waits for the second. */
ENTRY(long linger(volatile long *words))
{
    words[0] = 1;
    while (words[1] == 0)
        lz_domain_syscall(SYS_sched_yield, 0, 0, 0, 0, 0, 0);
    return words[1];
}

ENTRY(long nest(long entry))
{
    return lz_domain_call(entry, 1, 2, 3, 4);
}

ENTRY(long call_back(long (*function)(void)))
{
    return function();
}

ENTRY(long count_stains(void))
{
    return stains;
}

ENTRY_IN_ASSEMBLY(leap, LEAP);
ENTRY_IN_ASSEMBLY(raw_call, "mov %edi, %eax\nmov %rsi, %rdi\nsyscall\nret");
ENTRY_IN_ASSEMBLY(overflow, "1: call 1b");
ENTRY_IN_ASSEMBLY(
    controls, "pushfq\npop %rax\nstmxcsr -8(%rsp)\nshl $32, %rax\nmov -8(%rsp), %ecx\nor %rcx, %rax\nret");
ENTRY_IN_ASSEMBLY(code_of_stain, "lea stain_start(%rip), %rax\nret");

/* Fills the registers, makes a system call if %rdi is not 0, and checks them and the selector. A greater
 * %rdi than 1 is the thread, which then first sends itself SIGSYS, so that the monitor takes its slow ways.
 */
#define SPARE "rbx, rcx, rdx, rbp, rsi, r8, r9, r10, r12, r13, r14, r15"
#define VECTORS "0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15"
/* clang-format off */
ENTRY_IN_ASSEMBLY(stain,
    "stain_start: incq stains(%rip)\n"
    "movabs $" TEXT(STAIN) ", %rax\n"
    ".irp name, " SPARE "\nmov %rax, %\\name\n.endr\n"
    "vmovq %rax, %xmm0\n"
    ".irp n, " VECTORS "\nvpbroadcastq %xmm0, %ymm\\n\n.endr\n"
    "movq %rax, %mm3\nemms\nfldz\nfldz\nfdivp\nfstp %st\n"
    "cmpb $0, %gs:" TEXT(GS_AVX512) "\nje 3f\nvpbroadcastq %rax, %zmm16\nvpbroadcastq %rax, %zmm31\nkmovq %rax, %k7\n3:\n"
    "cmp $1, %rdi\njb 1f\nje 5f\npush %rsi\nmov $31, %esi\n"
    "mov $" TEXT(SYS_tkill) ", %eax\nlea 4f(%rip), %r11\njmp *%gs:" TEXT(LZ_DOMAIN_GS_SYSCALL) "\n4: pop %rsi\n5:\n"
    "mov $" TEXT(SYS_getppid) ", %eax\nlea 1f(%rip), %r11\njmp *%gs:" TEXT(LZ_DOMAIN_GS_SYSCALL) "\n"
    "1: vextracti128 $1, %ymm15, %xmm1\nvmovq %xmm1, %rdi\nmov %rdi, %r11\nxor %eax, %eax\n"
    ".irp name, " SPARE "\ncmp %rdi, %\\name\njne 2f\n.endr\n"
    "cmpb $" TEXT(SELECTOR_CLOSED) ", %gs:" TEXT(GS_SELECTOR) "\njne 2f\n"
    "mov $" TEXT(STAINED) ", %eax\n"
    "2: ret");
/* clang-format on */
