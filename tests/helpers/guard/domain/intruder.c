/* A confined domain that does whatever the test asks, as one would that its input has taken over. */
#include "tests/helpers/guard/domain/intruder.h"

#include <lzbox/domain_library.h>
#include <sys/syscall.h>

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
#define ENTRY(name, body) __asm__(".text\n.globl " #name "\n.type " #name ", @function\n" #name ":\n" body)

static long total = 7;

long add(long amount)
{
    return total += amount;
}

long digits(long a, long b, long c, long d, long e, long f)
{
    return ((((a * 10 + b) * 10 + c) * 10 + d) * 10 + e) * 10 + f;
}

long load(const volatile long *address)
{
    return *address;
}

long store(volatile long *address, long value)
{
    return *address = value;
}

/* An address in its data, its heap or its stack. */
long place(long which)
{
    return which == 0   ? (long)&total
           : which == 1 ? (long)lz_domain_alloc(64)
                        : (long)__builtin_frame_address(0) - 1024;
}

long ask(long number, long a, long b, long c, long d, long e)
{
    return lz_domain_syscall(number, a, b, c, d, e, 0);
}

/* Says that it has begun, and runs until the second word is set. */
long spin(volatile long *words, long with_calls)
{
    for (words[0] = 1; words[1] == 0;)
        if (with_calls != 0)
            ask(SYS_getpid, 0, 0, 0, 0, 0);
    return 0;
}

long mishap(enum mishap which)
{
    if (which == NULL_POINTER)
        __asm__ volatile("movb $0, 0");
    if (which == OVERFLOW)
        __asm__ volatile("1: call 1b");
    if (which == DIVISION)
        __asm__ volatile("xor %%ecx, %%ecx; div %%ecx" : : : "rax", "rcx", "rdx");
    if (which == ILLEGAL)
        __asm__ volatile("ud2");
    if (which == BREAKPOINT)
        __asm__ volatile("int3");
    if (which == STEPPING)
        __asm__ volatile("push $0x100; popf; nop");
    if (which == OTHER_MODE)
        __asm__ volatile("push $0x23; push $0x1000; lretq");
    return 0;
}

/* (struct snooped *) */
ENTRY(snoop, ".set .Lat, 3072\n"
             ".irp name, rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp, r8, r9, r10, r11, r12, r13, r14, r15\n"
             "mov %\\name, .Lat(%rdi)\n.set .Lat, .Lat + 8\n.endr\n"
             "mov $0xe7, %eax; xor %edx, %edx; xsave64 (%rdi); xor %eax, %eax; ret");

/* (stain): runs for ever, with the stain in every register but %rsp. */
ENTRY(brood, ".irp name, rax, rbx, rcx, rdx, rsi, rbp, r8, r9, r10, r11, r12, r13, r14, r15\n"
             "mov %rdi, %\\name\n.endr\n1: jmp 1b");

/* (what, exit): breaks those things, and returns 42. With `exit` it jumps there, past what the gate puts
 * right. */
ENTRY(vandal, "mov %rsi, %r8\n"
              "test $1, %dil; jz 1f; wrfsbase %rdi\n"
              "1: test $2, %dil; jz 1f; push $0x6000; ldmxcsr (%rsp); pop %rax\n"
              "1: test $4, %dil; jz 1f; push $0xc7f; fldcw (%rsp); pop %rax\n"
              "1: test $16, %dil; jz 1f; .rept 8; fld1; .endr\n"
              "1: test $8, %dil; jz 1f; push $0x40400; popf\n"
              "1: mov $42, %eax; test %r8, %r8; jnz 1f; ret\n"
              "1: mov %eax, %esi; mov %r8, %rbp; mov %r8, %rsp; mov %r8, %r11; jmp *%r8");

/* (target, rax, bait, r10): jumps with the bait in each register that WRPKRU leaves free, and all over the
 * stack. */
ENTRY(pounce, ".rept 16; push %rdx; .endr\n"
              "mov %rdi, -8(%rsp); mov %rsi, %rax; mov %rcx, %r10\n"
              ".irp name, rbx, rsi, rdi, rbp, r8, r9, r11, r12, r13, r14, r15\nmov %rdx, %\\name\n.endr\n"
              "xor %ecx, %ecx; xor %edx, %edx; jmp *-8(%rsp)");

/* (target, number, a, b, c): calls code that ends in a `syscall`. */
ENTRY(borrow, "mov %rdi, %r11; mov %rsi, %rax; mov %rdx, %rdi; mov %rcx, %rsi; mov %r8, %rdx; jmp *%r11");
