/*
 * Usage: stepping_static SECRET < TARGETS
 * Steps through calls with the trap flag, cold and hot. Prints counts.
 */
#include "tests/helpers/guard/targets.h"

enum { SITES = 3, STEPS_MAX = 64 };

/* long NAME(const char *path, int flags, long trap_flag) */
#define STEPPED(name, lead)                                                                                  \
    FUNCTION(name, "pushf\nor %rdx, (%rsp)\npopf\n" lead "\nsyscall\nnop\n"                                  \
                   "pushf\nandl $~0x100, (%rsp)\npopf\nret");                                                \
    long name(const char *path, int flags, long trap_flag)

STEPPED(long_lead, "mov $2, %eax");
STEPPED(short_lead, "mov $1, %eax\ninc %eax");
STEPPED(counting_lead, "xor %eax, %eax\n{disp32} lea 2(%rax), %eax");

static struct targets targets;
static volatile sig_atomic_t steps;

static void on_step(int number, siginfo_t *info, void *context)
{
    (void)number;
    require_own_context(&targets, context);
    REQUIRE(!is_hidden(&targets, (uintptr_t)info->si_addr) && ++steps < STEPS_MAX);
}

static void step_through(long (*site)(const char *, int, long), const char *secret)
{
    steps = 0;
    REQUIRE(site(secret, O_RDONLY, FLAG_TF) == -EACCES && steps >= 4 && has_program_rights());
    steps = 0;
    REQUIRE(close((int)site("/dev/null", O_RDONLY, FLAG_TF)) == 0 && steps >= 4 && has_program_rights());
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    long (*const sites[SITES])(const char *, int, long) = {long_lead, short_lead, counting_lead};
    handle(SIGTRAP, on_step, 0);
    for (size_t i = 0; i < SITES; i++)
        for (int j = 0; j < HOT; j++)
            REQUIRE(sites[i](argv[1], O_RDONLY, 0) == -EACCES);
    find_targets(&targets);
    /* The first round finds the sites rewritten, and the later ones find them taken back. */
    for (int round = 0; round < HOT; round++)
        for (size_t i = 0; i < SITES; i++)
            step_through(sites[i], argv[1]);
    printf("stub_pages=%zu\n", targets.stub_page_count);
    return 0;
}
