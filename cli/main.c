/* The lzbox command: read the profile, check the machine, lock the process down, become the monitor. */
#include "cli/explain.h"
#include "cli/follow/lead.h"
#include "cli/follow/replay.h"
#include "cli/launch/capabilities.h"
#include "cli/launch/domain_rules.h"
#include "cli/launch/image.h"
#include "cli/launch/landlock.h"
#include "cli/launch/launch.h"
#include "cli/launch/plan.h"
#include "cli/launch/plugins.h"
#include "cli/launch/program.h"
#include "cli/launch/workspace.h"
#include "cli/machine.h"
#include "cli/options/options.h"
#include "cli/probes.h"
#include "cli/profile/compile.h"
#include "cli/profile/network_rule.h"
#include "cli/profile/source.h"
#include "cli/scan.h"
#include "cli/status.h"
#include "cli/supervisor/audit_reader.h"
#include "cli/supervisor/network_service.h"
#include "cli/supervisor/outlet.h"
#include "cli/supervisor/plugin_service.h"
#include "cli/supervisor/private_service.h"
#include "cli/supervisor/report_file.h"
#include "cli/supervisor/supervisor.h"

#include <errno.h>
#include <linux/capability.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#define TYPICAL_POLICY_SIZE (64 << 10)

/* Under --learn, an option that allows something is ignored. The access is then learned like any other, so
 * that the new profile has it. */
static bool is_to_be_learned(enum entry_kind kind)
{
    return kind == ENTRY_READ || kind == ENTRY_WRITE || kind == ENTRY_EXEC || kind == ENTRY_LIST ||
           kind == ENTRY_BIND || kind == ENTRY_CONNECT;
}

static bool read_profile(struct context *context, const struct options *options, struct profile *profile)
{
    if (!profile_load(context, &options->profiles, profile))
        return false;
    for (size_t i = 0; i < options->entries.count; i++)
        if (options->learn == NULL || !is_to_be_learned(options->entries.items[i].kind))
            APPEND(context, &profile->entries, options->entries.items[i]);
    profile->landlock = profile->landlock && !options->permissive;
    return true;
}

static uint32_t needs_of(const struct options *options, const struct profile *profile,
                         const struct plan *plan)
{
    const uint32_t always = NEED_ALWAYS | (options->gadgets ? 0 : NEED_DISPATCH);
    /* With keys the monitor holds alone. Without them Landlock is the only wall, so none of it is dropped
     * unasked. */
    if (!options->no_mpk)
        return always | NEED_KEYS |
               (options->gadgets || plan->domains.table.count > 0 ? NEED_PRIVATE_FRAMES : 0);
    return always | (profile->landlock ? NEED_LANDLOCK : 0) |
           (profile->landlock && landlock_restricts_network(&plan->rules) ? NEED_LANDLOCK_NETWORK : 0) |
           (profile->signal_outside ? 0 : NEED_SIGNAL_SCOPE);
}

/* Capabilities go last: root may need them to open the folders that Landlock's rules name. */
static bool lock_down(struct context *context, const struct profile *profile, const struct plan *plan,
                      const inherited_list *inherited)
{
    if (prctl(PR_SET_NO_NEW_PRIVS, 1L, 0L, 0L, 0L) != 0)
        return FAIL(context, NULL, "cannot set no_new_privs: %s", strerror(errno));
    const struct rules all = domain_rules_union(context, &plan->domains, &plan->rules);
    return landlock_enforce(context, profile, &all, inherited) &&
           capabilities_restrict(context, plan->capabilities);
}

static struct trace *open_trace(struct context *context, const struct options *options,
                                const inherited_list *inherited, struct rules *rules)
{
    const int fd = options->trace_file != NULL
                       ? report_file_open(context, "trace", options->trace_file, true, inherited, rules)
                       : STDERR_FILENO;
    return fd >= 0 ? trace_open(context, fd, options_trace_lines(options), options->trace_summary) : NULL;
}

static bool open_reports(struct context *context, const struct options *options,
                         const struct profile *profile, const char *program, const inherited_list *inherited,
                         struct plan *plan, struct reports *reports)
{
    const bool lines = !options->quiet && outlet_has_reader();
    struct rules *rules = &plan->rules;
    *reports = (struct reports){
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .messages =
            lines || options->summary ? messages_open(allocate(context, sizeof *context), lines) : NULL,
        .syslog = options->syslog,
        .summary = options->summary,
    };
    if (options->learn != NULL &&
        (reports->learner = learn_open(context, options, profile, program, plan)) == NULL)
        return false;
    reports->restrictions = (struct restrictions){capabilities_held(), plan->capabilities, profile->landlock,
                                                  !profile->signal_outside, .rlimits = plan->rlimits};
    cause_note_folders(context, rules, &reports->restrictions);
    if (options_trace(options) && (reports->trace = open_trace(context, options, inherited, rules)) == NULL)
        return false;
    return options->audit == NULL ||
           (reports->audit = audit_open(context, options->audit, inherited, rules)) != NULL;
}

/* Returns only on failure. `ensemble` is NULL unless the program leads. */
static void start(struct context *context, const struct options *options, const struct profile *profile,
                  struct plan *plan, const char *program, struct ensemble *ensemble,
                  struct supervision *supervision)
{
    const inherited_list *inherited = &supervision->inherited;
    struct network_services network;
    *supervision = (struct supervision){
        .timeout = options->timeout, .kill_on_exit = options->kill_on_exit, .environment = plan->environment};
    if (!options->quiet)
        workspace_warn_of_home(context, profile);
    workspace_make_cache(context, profile, plan->environment);
    if (!inherited_find(context, &supervision->inherited) ||
        !open_reports(context, options, profile, program, inherited, plan, &supervision->reports) ||
        (ensemble != NULL && !lead_service_add(context, ensemble, plan, supervision)) ||
        !plugin_service_add(context, plan, !options->no_mpk, supervision) ||
        !plan_complete(context, program, inherited, true, plan) ||
        !private_service_add(context, &plan->rules, &supervision->services) ||
        !network_service_add(context, &plan->rules, options->permissive, supervision, &network) ||
        !supervisor_start(context, supervision)) {
        private_folders_remove(&plan->rules);
        return;
    }
    const char *description = status_describe(context, options, profile);
    const struct rules guards = plan_guards(context, plan);
    if (!domain_rules_compile(context, &plan->domains, &plan->rules) ||
        !lock_down(context, profile, plan, inherited))
        return;
    uint64_t observed_calls[SYSCALL_LIMIT / 64] = {0};
    if (options->learn != NULL && supervision->reports.restrictions.held != 0)
        cause_privileged_calls(observed_calls);
    const bool may_chroot = (capabilities_held() >> CAP_SYS_CHROOT & 1) != 0;
    const struct launch_request request = {
        .profile = compile_policy(context, &plan->rules),
        .guards = options->permissive ? compile_policy(context, &guards) : (struct compiled){0},
        .libraries = plan->libraries,
        .domains = plan->domains,
        .hooks = plan->hooks,
        .rlimits = &plan->rlimits,
        .inherited = inherited,
        .virtual_paths = profile->hide_metadata || plan->rules.redirects.count > 0,
        .kill = profile->kill && !options->permissive,
        .learning = options->learn != NULL,
        .recording = reports_are_recorded(&supervision->reports),
        .network = network,
        .may_chroot = may_chroot,
        .binds_mapped_names = network_rule_binds_mapped_names(&plan->rules, may_chroot),
        .explained_errors = cause_errors(&supervision->reports.restrictions),
        .observed_calls = observed_calls,
        .description = description,
        .rendezvous = supervision->rendezvous,
        .image = supervision->image,
        .program = program,
        .argv = options->command,
        .envp = plan->environment,
        .keys = !options->no_mpk,
        .shared_landing = !options->no_mpk && !probe_keyed_signal_stack(),
        .intercept_all = options->intercept_all,
        .rewrite = !options->rewrite_off,
        .signal_outside = profile->signal_outside,
        .lacks_signal_scope = !profile->signal_outside && landlock_abi() < LANDLOCK_ABI_SCOPE,
        .quiet = options->quiet,
        .jit = profile->jit,
        .site_counts = options->site_counts,
        .gadgets = options->gadgets,
    };
    supervisor_settle(supervision);
    if (limits_are_enough(context, image_needs(&request), &plan->rlimits))
        launch(&request);
}

static int answer(struct context *context, const struct options *options, struct plan *plan,
                  const char *program)
{
    if (!plan_complete(context, program, &(inherited_list){0}, false, plan))
        return EXIT_UNUSABLE;
    const int status = options->check
                           ? check_expectations(context, plan, join_texts(context, &options->profiles, ", "))
                           : explain(context, plan, options->explain_op, options->explain_target);
    if (fflush(stdout) == 0)
        return status;
    set_error(context, NULL, "cannot write to stdout: %s", strerror(errno));
    return EXIT_UNUSABLE;
}

static int learn_from_log(struct context *context, const struct options *options,
                          const struct profile *profile, struct plan *plan)
{
    struct learner *learner = learn_open(context, options, profile, NULL, plan);
    return learner != NULL && audit_read(context, options->from, learner) &&
                   learn_write(context, learner, false, true)
               ? EXIT_SUCCESS
               : EXIT_UNUSABLE;
}

/* `environment` replaces the profile's, unless it is NULL. */
static int run(struct context *context, const struct options *options, char **environment,
               struct ensemble *ensemble)
{
    const bool only_asks = options->check || options->explain_op != NULL || options->from != NULL;
    struct profile profile = PROFILE_DEFAULTS;
    struct plan *plan = allocate(context, sizeof *plan); /* large, and the stack may be small */
    /* The limits are checked again once the image's size is known. This check is for the command's own work.
     */
    struct launch_request *typical = allocate(context, sizeof *typical);
    typical->gadgets = options->gadgets;
    typical->profile.size = TYPICAL_POLICY_SIZE;
    if (!only_asks && !(process_is_native(context) && limits_are_enough(context, image_needs(typical), NULL)))
        return EXIT_UNUSABLE;
    if (!read_profile(context, options, &profile) || !plan_make(context, &profile, environ, plan) ||
        !plugins_plan(context, options, plan) ||
        (!only_asks && !machine_check(needs_of(options, &profile, plan))))
        return EXIT_UNUSABLE;
    if (options->no_mpk && plan->domains.table.count > 0) {
        set_error(context, NULL, "the profile has domains, which need protection keys; leave out --no-mpk");
        return EXIT_UNUSABLE;
    }
    plan->environment = environment != NULL ? environment : plan->environment;
    if (options->folder != NULL && chdir(options->folder) != 0 && errno != ENOENT) {
        set_error(context, NULL, "cannot enter the recording's folder %s: %s", options->folder,
                  strerror(errno));
        return EXIT_UNUSABLE;
    }
    const char *program = NULL;
    const char *name = options->command[0];
    const int status = name != NULL ? program_find(context, name, plan->environment, &program) : 0;
    if (status != 0)
        return status;
    if (options->from != NULL)
        return learn_from_log(context, options, &profile, plan);
    if (only_asks)
        return answer(context, options, plan, program);
    start(context, options, &profile, plan, program, ensemble, allocate(context, sizeof(struct supervision)));
    if (context->error != NULL)
        report_error(context);
    _exit(EXIT_UNUSABLE); /* the supervisor may still need this memory as it is */
}

static int run_reader(struct context *context, const struct options *options, char **environment)
{
    return run(context, options, environment, NULL);
}

static int run_leader(struct context *context, const struct options *given)
{
    struct options options = *given;
    struct ensemble ensemble = {&options, .run = run_reader};
    return lead_prepare(context, &options, &ensemble) ? run(context, &options, NULL, &ensemble)
                                                      : EXIT_UNUSABLE;
}

static void print_help(void)
{
    options_print_help(stdout);
    fputs("\nBuilt-in profiles:", stdout);
    for (const struct shipped_profile *shipped = shipped_profiles; shipped->name != NULL; shipped++)
        printf(" %s", shipped->name);
    putchar('\n');
}

/* Not inlined, so that main has a small frame until it has checked the stack. */
__attribute__((noinline)) static int dispatch(struct context *context, const struct options *options)
{
    bool complete = true;
    if (options->help)
        print_help();
    else if (options->version)
        puts("lzbox " LZBOX_VERSION);
    else if (options->scan)
        complete = scan_files(context, options->command);
    else if (options->status != NULL)
        return status_show(context, options->status);
    else if (options->doctor)
        complete = process_is_native(context) && machine_doctor();
    else if (options->replay != NULL)
        return replay(context, options, run_reader);
    else
        return options_lead(options) ? run_leader(context, options) : run(context, options, NULL, NULL);
    if (fflush(stdout) != 0)
        complete = FAIL(context, NULL, "cannot write to stdout: %s", strerror(errno));
    return complete ? EXIT_SUCCESS : EXIT_UNUSABLE;
}

int main(int argc, char **argv)
{
    if (!stack_is_enough(argv))
        return EXIT_UNUSABLE;
    struct context context = {0};
    struct options options;
    const bool parsed = options_parse(&context, argv + (argc > 0), &options);
    if (parsed && options.learn != NULL && options.from == NULL)
        learn_keep_variables(&context, &options);
    const int status = parsed ? dispatch(&context, &options) : EXIT_UNUSABLE;
    if (context.error != NULL)
        report_error(&context);
    context_free(&context);
    return status;
}
