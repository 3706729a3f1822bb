#include "cli/launch/launch.h"

#include "cli/launch/capabilities.h"
#include "cli/launch/domain_rules.h"
#include "cli/launch/frame_probe.h"
#include "cli/launch/image.h"
#include "cli/profile/valid.h"

#include <asm/hwcap2.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define XFEATURE_APX (UINT64_C(1) << 19)

static void fail(const char *step)
{
    fprintf(stderr, "lzbox: cannot start the monitor: %s%s%s\n", step, errno != 0 ? ": " : "",
            errno != 0 ? strerror(errno) : "");
}

static void copy_rlimits(const struct rlimits *rlimits, struct settings *wanted)
{
    _Static_assert(RESOURCE_COUNT == RLIM_NLIMITS, "a ceiling for each resource");
    for (size_t i = 0; i < RESOURCE_COUNT; i++) {
        const char *rule = rlimits->of[i].rule;
        const size_t room = sizeof wanted->rlimits[i].rule - sizeof "denied by ";
        if (rule != NULL) /* a long one keeps its end, which has the line */
            snprintf(wanted->rlimits[i].rule, sizeof wanted->rlimits[i].rule, "denied by %s",
                     rule + strlen(rule) - lesser(strlen(rule), room));
        wanted->rlimits[i].value = rlimits->of[i].value;
    }
}

static struct settings settings_for(const struct launch_request *request)
{
    struct settings wanted = {.rewrite = request->rewrite,
                              .quiet = request->quiet,
                              .virtual_paths = request->virtual_paths,
                              .restricts_calls = request->profile.policy->calls.count != 0 ||
                                                 request->domains.confined != 0 ||
                                                 domain_rules_deny_call(&request->domains, SYSCALL_LIMIT),
                              .kill = request->kill,
                              .learning = request->learning,
                              .recording = request->recording,
                              .explained_errors = request->explained_errors,
                              .rendezvous = request->rendezvous,
                              .network = request->network,
                              .jit = request->jit,
                              .site_counts = request->site_counts,
                              .signal_outside = request->signal_outside,
                              .shared_group = getsid(0) == getpid() ? 0 : getpgrp(),

                              .privileged = capabilities_held() != 0};
    struct stat status;
    inherited_describe(request->inherited, &wanted);
    copy_rlimits(request->rlimits, &wanted);
    if (request->observed_calls != NULL)
        memcpy(wanted.observed_calls, request->observed_calls, sizeof wanted.observed_calls);
    wanted.privileged |= getresuid(&wanted.uids[0], &wanted.uids[1], &wanted.uids[2]) != 0;
    if (fstat(STDERR_FILENO, &status) == 0) {
        wanted.stderr_device = status.st_dev;
        wanted.stderr_inode = status.st_ino;
    }
    return wanted;
}

static void execute(int image, const struct launch_request *request)
{
    size_t count = 0;
    while (request->envp[count] != NULL)
        count++;
    char **environment = calloc(count + 2, sizeof *environment);
    if (environment != NULL && asprintf(&environment[count], HANDOVER "%s:", request->program) > 0) {
        memcpy(environment, request->envp, count * sizeof *environment);
        /* Last, so that the limits on memory and file size bind the program and not this command. */
        if (rlimits_enforce(request->rlimits))
            fexecve(image, request->argv, environment);
        free(environment[count]);
    }
    fail("execve");
    free(environment);
}

/* The monitor's matchers check no bounds, and one of their loops ends only in a valid image. */
static bool is_valid(struct compiled compiled)
{
    return compiled.size <= UINT32_MAX && policy_valid(compiled.policy, compiled.size);
}

/* A core_pattern that pipes to a program ignores every limit but 1, which is also too small for a file. */
static bool forbid_core_dumps(void)
{
    return setrlimit(RLIMIT_CORE, &(struct rlimit){1, 1}) == 0 ||
           setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0;
}

/* Every descendant inherits this unused limit, by which the monitor then knows it. The number has 18 digits.
 */
static bool mark_processes(uint64_t *mark)
{
    if (getrandom(mark, sizeof *mark, 0) != sizeof *mark)
        return false;
    *mark = *mark >> 6 | UINT64_C(1) << 58;
    return setrlimit(RLIMIT_LOCKS, &(struct rlimit){*mark, RLIM_INFINITY}) == 0;
}

void launch(const struct launch_request *request)
{
    struct settings wanted = settings_for(request);
    struct machine found = {
        .keys = request->keys, .shared_landing = request->shared_landing, .avx2 = CPU_FEATURE_ACTIVE(AVX2)};
    found.limits_file_size = request->rlimits->of[RLIMIT_FSIZE].rule != NULL;
    found.catches_faults = request->hooks != NULL && request->hooks->plugin_count != 0;
    found.extra_stack = found.catches_faults && request->hooks->has_libc ? LIBC_STACK_SIZE : 0;
    found.confines = request->domains.confined != 0;
    found.catches_faults |= found.confines;
    found.pkru_change = request->domains.pkru_change;
    const char *failed = NULL;
    errno = 0;
    if (!is_valid(request->profile) || (request->guards.policy != NULL && !is_valid(request->guards)))
        failed = "the compiled profile is not valid; it may be too large";
    else if ((found.extra_stack != 0 || found.confines || request->domains.has_libc) &&
             (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE) == 0)
        failed = "a confined domain, or a plugin or a domain with a libc, needs a processor with FSGSBASE";
    else if (!frame_probe(&found))
        failed = "this processor's signal frames hold no XSAVE area of a known size";
    else if (found.keys && (found.xfeatures & XFEATURE_APX) != 0)
        failed = "the scanner does not know APX, which has other spellings of the banned instructions; pass "
                 "--no-mpk";
    else if (request->domains.table.count > 0 && !found.avx2)
        failed = "domains need a processor with AVX2";
    else if (!forbid_core_dumps())
        failed = "turning core dumps off";
    else if (request->lacks_signal_scope && !mark_processes(&wanted.signal_mark))
        failed =
            "without Landlock's signal scope, the hard limit on file locks (ulimit -Hx) must be unlimited";
    const int image = failed == NULL ? image_make(request, &found, &wanted, &failed) : -1;
    if (image < 0)
        fail(failed);
    else
        execute(image, request);
}
