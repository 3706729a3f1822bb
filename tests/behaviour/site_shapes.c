/* Rewriting moves the instruction before `syscall`. Whatever that is, it must still do the same. */
#include "tests/behaviour/support/machine.h"

__attribute__((used)) static const int close_number = SYS_close;

#define AT(alignment, offset) ".balign " #alignment ", 0xcc; .skip " #offset ", 0xcc"

SITE(five_bytes, "", "mov $3, %eax");
SITE(ten_bytes, "", "movabs $0x1122334455667788, %r8");
SITE(four_bytes, "", "lea 8(%rsi), %rsi");
SITE(three_bytes, "", "mov %r8, %r10");
SITE(two_bytes, "", "mov %edx, %esi");
SITE(one_byte, "", "mov %eax, %ebx; xchg %eax, %ebx");
SITE(nothing_before, "", "");
SITE(sets_flags, "", "cmp %rsi, %rdx");
SITE(reads_flags, "", "adc $0x12345, %rsi");
SITE(sets_direction, "", "std");
SITE(pushes, "", "push %rsi");
SITE(pops, "", "pop %rsi");
SITE(reads_red_zone, "", "mov -128(%rsp), %r9");
SITE(reads_rcx, "", "lea 0x1000(%rcx, %r11), %r10");
SITE(reads_tls, "", "mov %fs:0, %r9");
SITE(moves_vector, "", "movq %xmm1, %r9");
SITE(rip_load, "", "mov close_number(%rip), %eax");
SITE(rip_address, "", "lea close_number(%rip), %rsi");
SITE(rip_with_immediate, "", "cmpl $3, close_number(%rip)");
SITE(short_branch, "", "jc 1f; 1:");
SITE(long_branch, "", "{disp32} jc 1f; 1:");
SITE(jump_before, "", "{disp32} jmp 1f; 1:");
SITE(decoy_in_immediate, "", "movabs $0x00000003b8050f00, %r8");
SITE(lead_across_line, AT(64, 62), "mov $3, %eax");
SITE(short_lead_across_line, AT(64, 63), "mov %edx, %esi");
SITE(call_across_line, AT(64, 58), "mov $3, %eax");
SITE(lead_across_page, AT(4096, 4094), "mov $3, %eax");
SITE(short_lead_across_page, AT(4096, 4095), "mov %edx, %esi");
SITE(call_across_page, AT(4096, 4090), "mov $3, %eax");
SITE(call_starts_page, AT(4096, 4091), "mov $3, %eax");

static void try(const char *name, const struct site *site)
{
    this_case = name;
    struct machine start = machine_for_close();
    expect_clean_call(site, &start, -EBADF);
}

#define TRY(site) try(#site, &(site))

void behaviour(void)
{
    TRY(five_bytes);
    TRY(ten_bytes);
    TRY(four_bytes);
    TRY(three_bytes);
    TRY(two_bytes);
    TRY(one_byte);
    TRY(nothing_before);
    TRY(sets_flags);
    TRY(reads_flags);
    TRY(sets_direction);
    TRY(pushes);
    TRY(pops);
    TRY(reads_red_zone);
    TRY(reads_rcx);
    TRY(reads_tls);
    TRY(moves_vector);
    TRY(rip_load);
    TRY(rip_address);
    TRY(rip_with_immediate);
    TRY(short_branch);
    TRY(long_branch);
    TRY(jump_before);
    TRY(decoy_in_immediate);
    TRY(lead_across_line);
    TRY(short_lead_across_line);
    TRY(call_across_line);
    TRY(lead_across_page);
    TRY(short_lead_across_page);
    TRY(call_across_page);
    TRY(call_starts_page);
}
