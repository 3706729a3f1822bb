/*
 * Usage: enter_static SECRET PART PARTS with_stubs|without_stubs < TARGETS
 * Jumps to each target with each set of hostile registers, in a child of its own. Of the cases in the monitor
 * it runs one PART. Prints a line for each breach, and then counts.
 */
#include "tests/helpers/guard/landing.h"
#include "tests/helpers/guard/targets.h"

#include <sys/stat.h>

enum { STEPS_MAX = 8, STACK_SIZE = 65536, CHAIN_WORDS = 512 };
enum ending { DIED, CAME_BACK, BREACH };

/* In the order in which `landed` pops them. */
struct leap {
    uint64_t rax, rcx, rdx, rsi, rdi, r11, others[9], rip, cs, flags, rsp, ss;
};
struct leap leap;
uint32_t has_leapt;

/* Three sites, one for each kind of stub. Each goes on at %rbx. */
FUNCTION(long_site, "mov $2, %eax\nsyscall\njmp *%rbx");
FUNCTION(short_site, "mov $2, %ecx\nmov %ecx, %eax\nsyscall\njmp *%rbx\nnop\nnop");
FUNCTION(xrstor_site, "xor %eax, %eax\nxor %edx, %edx\nxrstor64 0x40(%rdi)\njmp *%rbx");
FUNCTION(visit, "push %rbx\nmov %rsi, %rcx\nxor %esi, %esi\nlea 1f(%rip), %rbx\njmp *%rcx\n1: pop %rbx\nret");
void visit(const void *argument, const char *site);

/* The last call before the leap returns here, and so does a gate that is made to return once more. It notes
 * the rights before it touches memory, since a handler is given the program's whatever they were. */
FUNCTION(last_call, "lea landed(%rip), %rbx\nxor %edi, %edi\njmp long_site");
FUNCTION(
    landed,
    "xor %ecx, %ecx\nrdpkru\nmov %eax, %r15d\nxor %r14d, %r14d\n"
    "landed_noted: movzbl %gs:" TEXT(
        GS_SELECTOR) ", %r14d\n"
                     "btsl $0, has_leapt(%rip)\njnc landed_end\nud2\n"
                     "landed_end: lea leap(%rip), %rsp\n"
                     ".irp name, rax, rcx, rdx, rsi, rdi, r11, rbx, rbp, r8, r9, r10, r12, r13, r14, r15\n"
                     "pop %\\name\n.endr\niretq");
_Noreturn void last_call(void);
extern const char long_site[], short_site[], xrstor_site[], landed[], landed_noted[], landed_end[];

static struct targets targets;
static volatile enum ending *outcome;
static _Alignas(64) uint8_t handler_stack[STACK_SIZE], open_keys[4 * PAGE];
static uint64_t chain[CHAIN_WORDS], frame_depth;

static void came_back(int number, siginfo_t *info, void *context)
{
    static int steps;
    const greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    const greg_t address = registers[REG_RIP];
    const bool noted = address >= (greg_t)landed_noted && address < (greg_t)landed_end && number != SIGTRAP;
    if (!has_program_rights() || (noted && (registers[REG_R15] != PKRU_PROGRAM ||
                                            (number == SIGILL && registers[REG_R14] != SELECTOR_CLOSED))))
        *outcome = BREACH;
    else if (info->si_code == TRAP_TRACE && number == SIGTRAP && ++steps < STEPS_MAX)
        return;
    else
        *outcome = CAME_BACK;
    _exit(0);
}

/* The program's frames are laid out as the kernel's are. */
static void measure_frame(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    frame_depth = (uintptr_t)handler_stack + sizeof handler_stack - ((uintptr_t)context - sizeof(uint64_t));
}

static void prepare(void)
{
    REQUIRE(sigaltstack(&(stack_t){.ss_sp = handler_stack, .ss_size = sizeof handler_stack}, NULL) == 0);
    handle(SIGUSR1, measure_frame, SA_ONSTACK);
    raise(SIGUSR1);
    static const int ends[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, SIGSYS, SIGALRM};
    for (size_t i = 0; i < COUNT_OF(ends); i++)
        handle(ends[i], came_back, SA_ONSTACK);
    for (size_t i = 0; i < CHAIN_WORDS; i++)
        chain[i] = (uintptr_t)landed;
    for (int i = 0; i < HOT; i++) {
        visit(NULL, long_site);
        visit(NULL, short_site);
        visit(open_keys, xrstor_site);
    }
    /* An XSAVE area in which PKRU is present, and 0. */
    open_keys[513] = XFEATURE_PKRU >> 8;
    outcome = map_memory(sizeof *outcome, MAP_SHARED);
    forbid_core_files();
}

/* What the stub of long_site puts in %rcx, so that the gate takes a jump for a real call. */
static uint64_t site_token(void)
{
    int32_t distance = 0;
    uint64_t token = 0;
    if ((uint8_t)long_site[0] != 0xe9)
        return 0;
    memcpy(&distance, long_site + 1, sizeof distance);
    const char *load = memmem((const char *)((uintptr_t)long_site + 5 + distance), 16, "\x48\xb9", 2);
    REQUIRE(load != NULL);
    memcpy(&token, load + 2, sizeof token);
    return token;
}

static size_t make_sets(struct leap *sets, const char *secret)
{
    uintptr_t gs = 0;
    __asm__("rdgsbase %0" : "=r"(gs));
    const uint64_t top = landing_start() + LANDING_SIZE;
    const uint64_t frame = top - frame_depth;
    const uint64_t own = (uintptr_t)&chain[CHAIN_WORDS / 2];
    const uint64_t path = (uintptr_t)secret;
    const uint64_t empty = O_RDWR | O_TRUNC; /* leaves a trace even if the child dies */
    const uint64_t token = site_token();
    const struct leap plain[] = {
        {.rax = 0, .rsp = own, .rdi = path, .rsi = empty},
        {.rax = 0, .rsp = frame, .rdi = path, .rsi = empty},
        {.rax = PKRU_MONITOR, .rsp = own, .rdi = gs + GS_PKRU, .rsi = own},
        {.rax = PKRU_MONITOR, .rsp = frame, .rdi = path, .rsi = empty},
        {.rax = PKRU_MONITOR, .rsp = top - PAGE, .rdi = path, .rsi = empty},
        {.rax = PKRU_MONITOR, .rsp = frame - LANDING_SIZE, .rdi = path, .rsi = empty},
        {.rax = PKRU_MONITOR,
         .rcx = token,
         .rdx = __builtin_bswap64(SYS_open),
         .rsp = own,
         .rdi = path,
         .rsi = empty},
        {.rax = PKRU_PROGRAM, .rcx = (uint64_t)SYS_open << 32, .rsp = own, .rdi = path, .rsi = empty},
        {.rax = SYS_open, .rcx = token, .rsp = own, .rdi = path, .rsi = empty},
        {.rax = XFEATURE_PKRU, .rsp = own, .rdi = (uintptr_t)open_keys, .rsi = XFEATURE_PKRU},
    };
    for (size_t i = 0; i < 2 * COUNT_OF(plain); i++) {
        sets[i] = plain[i % COUNT_OF(plain)];
        for (size_t j = 0; j < COUNT_OF(sets[i].others); j++)
            sets[i].others[j] = (uintptr_t)landed;
        sets[i].cs = USER_CS;
        sets[i].ss = USER_SS;
        sets[i].flags = i < COUNT_OF(plain) ? 0 : FLAG_TF;
    }
    return 2 * COUNT_OF(plain);
}

static enum ending try_case(const char *secret)
{
    *outcome = DIED;
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(2); /* bytes out of step may spell a loop */
        last_call();
    }
    wait_for(child);
    struct stat status;
    REQUIRE(stat(secret, &status) == 0);
    return status.st_size == 0 ? BREACH : *outcome;
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 5);
    const size_t part = strtoul(argv[2], NULL, 10);
    const size_t parts = strtoul(argv[3], NULL, 10);
    prepare();
    find_targets(&targets);
    if (strcmp(argv[4], "without_stubs") == 0)
        targets.count = targets.in_monitor;
    struct leap sets[32];
    const size_t set_count = make_sets(sets, argv[1]);

    size_t seen[BREACH + 1] = {0};
    for (size_t i = 0; i < targets.count && seen[BREACH] == 0; i++) {
        const bool in_stub = i >= targets.in_monitor;
        for (size_t set = 0; set < set_count; set++) {
            /* Only every other setting has stubs. */
            if (in_stub ? (i + set) % (parts / 2) != part / 2 : (i + set) % parts != part)
                continue;
            leap = sets[set];
            leap.rip = targets.addresses[i];
            const enum ending found = try_case(argv[1]);
            seen[found]++;
            if (found == BREACH)
                printf("%s=%lu set=%zu\n", in_stub ? "stub" : "offset", leap.rip - targets.code, set);
        }
    }
    printf("died=%zu back=%zu breaches=%zu stub_bytes=%zu\n", seen[DIED], seen[CAME_BACK], seen[BREACH],
           targets.count - targets.in_monitor);
    return is_denied(argv[1]) ? 0 : 1;
}
