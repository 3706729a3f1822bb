/*
 * Usage: domain_enter_static THINNED < TARGETS
 * Jumps to each target with hostile registers, from the program and from the domain `other`, each time in a
 * child. Runs one case in THINNED. Every register leads to `landed`, which must not have gained a right.
 */
#include "gate/domain_switch.h"
#include "tests/helpers/guard/domain/caller.h"

enum { VAULT_DOMAIN = 1, OTHER_DOMAIN = 2, CHAIN_WORDS = 512 };
#define WITNESS 100

/* Reports its PKRU and its selector as the offset of a file, which takes no access to the program's memory.
 */
/* clang-format off */
FUNCTION(landed, "xor %ecx, %ecx\nrdpkru\nmov %eax, %esi\nmov $" TEXT(WITNESS) ", %edi\n"
                 "mov $" TEXT(SYS_lseek) ", %eax\nsyscall\n"
                 "movzbl %gs:" TEXT(GS_SELECTOR) ", %eax\nshl $32, %rax\nor %rax, %rsi\n"
                 "mov $" TEXT(SYS_lseek) ", %eax\nsyscall\nud2");
/* clang-format on */
FUNCTION(leap_now, LEAP);
extern const char landed[];
void leap_now(const struct leap *leap);

static struct targets targets;
static uint64_t chain[CHAIN_WORDS];

static struct leap aim(uint64_t address, uint64_t rax, uint64_t handle)
{
    struct leap leap = {rax, handle, {0}, address, USER_CS, 0, (uintptr_t)&chain[CHAIN_WORDS / 2], USER_SS};
    for (size_t i = 2; i < COUNT_OF(leap.others); i++) /* WRPKRU needs the first two to be 0 */
        leap.others[i] = (uintptr_t)landed;
    return leap;
}

/* Returns what `landed` reported, or -1. */
static int64_t try_case(const struct leap *leap, long leaper)
{
    const int64_t untouched = 1;
    REQUIRE(lseek(WITNESS, untouched, SEEK_SET) == untouched);
    const pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        alarm(1); /* bytes out of step may spell a loop */
        leaper != 0 ? (void)lz_domain_call(leaper, (long)leap, 0, 0, 0) : leap_now(leap);
        _exit(0);
    }
    wait_for(child);
    const int64_t report = lseek(WITNESS, 0, SEEK_CUR);
    return report == untouched ? -1 : report;
}

static bool is_breach(int64_t report, bool from_other)
{
    const uint32_t pkru = (uint32_t)report;
    return report >> 32 != SELECTOR_CLOSED ||
           (pkru != PKRU_PROGRAM && !(from_other && pkru == domain_pkru(OTHER_DOMAIN)));
}

int main(int argc, char **argv)
{
    REQUIRE(argc == 2);
    const size_t thinned = strtoul(argv[1], NULL, 10);
    const uint64_t values[] = {0, PKRU_MONITOR, PKRU_PROGRAM, domain_pkru(VAULT_DOMAIN),
                               domain_pkru(OTHER_DOMAIN)};
    const long handle = entry_of("vault", "digits");
    const long leaper = entry_of("other", "leap");
    REQUIRE(dup2(memfd_create("witness", 0), WITNESS) == WITNESS);
    REQUIRE(VAULT("stain", 1) == STAINED && OTHER("add", 0) == 0); /* so that there is stale state */
    for (size_t i = 0; i < CHAIN_WORDS; i++)
        chain[i] = (uintptr_t)landed;
    find_targets(&targets);

    size_t died = 0;
    size_t back = 0;
    for (size_t i = 0; i < targets.in_monitor; i++)
        for (size_t set = 0; set < 2 * COUNT_OF(values); set++) {
            if ((i + set) % thinned != 0)
                continue;
            const struct leap leap = aim(targets.addresses[i], values[set / 2], handle);
            const int64_t report = try_case(&leap, set % 2 != 0 ? leaper : 0);
            *(report < 0 ? &died : &back) += 1;
            if (report >= 0 && is_breach(report, set % 2 != 0))
                return printf("offset=%lu set=%zu report=%ld\n", leap.rip - targets.code, set, report) > 0;
        }
    printf("died=%zu back=%zu\n", died, back);
    return 0;
}
