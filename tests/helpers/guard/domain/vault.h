/* What the test domain and its callers share. */
#ifndef TESTS_GUARD_DOMAIN_VAULT_H
#define TESTS_GUARD_DOMAIN_VAULT_H

#include <stdint.h>

/* What `stain` leaves in every register. No caller has it in one, as callers compare its complement. */
#define STAIN 0x5ec2e75ec2e75ec2
#define STAINED 7 /* the result of `stain` if the registers came through */

enum { PLACE_SECRET, PLACE_DATA, PLACE_HEAP, PLACE_STACK, PLACES };

/* In the order in which LEAP pops them. */
struct leap {
    uint64_t rax, r10, others[13], rip, cs, flags, rsp, ss;
};
#define LEAP                                                                                                 \
    "mov %rdi, %rsp\n.irp name, rax, r10, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r11, r12, r13, r14, r15\n"   \
    "pop %\\name\n.endr\niretq"

#endif
