#include "cli/options/options.h"

#include "cli/profile/suggestion.h"
#include "runtime/string.h"

#include <stdlib.h>

#define HELP_COLUMN 28
#define LONGEST_TIMEOUT 1e10 /* its nanoseconds fit in 64 bits */

struct option;
typedef bool option_handler(struct context *context, const struct option *option, const char *value,
                            struct options *options);

struct option {
    const char *name;
    const char *value; /* its name in the help; NULL if the option takes none */
    const char *help;
    option_handler *handle;
    enum entry_kind entry;
    size_t flag; /* an offset into struct options */
    struct {
        const char *usual, *other;
    } choices; /* `other` sets the flag */
};

static bool *flag_of(const struct option *option, struct options *options)
{
    return (bool *)((char *)options + option->flag);
}

static bool set_flag(struct context *context, const struct option *option, const char *value,
                     struct options *options)
{
    (void)context;
    (void)value;
    *flag_of(option, options) = true;
    return true;
}

static bool is_word(const char *text, const char *word)
{
    return word != NULL && strcmp(text, word) == 0;
}

static bool choose(struct context *context, const struct option *option, const char *value,
                   struct options *options)
{
    if (!is_word(value, option->choices.usual) && !is_word(value, option->choices.other))
        return FAIL(context, NULL, "%s takes %s, not '%s'", option->name, option->value, value);
    if (option->choices.other != NULL)
        *flag_of(option, options) = is_word(value, option->choices.other);
    return true;
}

static bool add_text(struct context *context, const struct option *option, const char *value,
                     struct options *options)
{
    APPEND(context, (string_list *)(void *)((char *)options + option->flag), value);
    return true;
}

static bool set_file(struct context *context, const struct option *option, const char *value,
                     struct options *options)
{
    const char **file = (const char **)(void *)((char *)options + option->flag);
    if (*file != NULL || *value == '\0')
        return FAIL(context, NULL, "%s takes one %s", option->name,
                    strcmp(option->value, "PID") == 0 ? "process id" : "file");
    *file = value;
    return true;
}

static bool add_rule(struct context *context, const struct option *option, const char *value,
                     struct options *options)
{
    APPEND(context, &options->entries,
           (struct entry){option->entry, .text = value, .origin.name = option->name});
    return true;
}

static bool add_pair(struct context *context, const struct option *option, const char *value,
                     struct options *options)
{
    const char *equals = strchr(value, '=');
    if (equals == NULL)
        return FAIL(context, NULL, "%s takes %s, not '%s'", option->name, option->value, value);
    const char *name = copy_text(context, value, (size_t)(equals - value));
    APPEND(context, &options->entries,
           (struct entry){option->entry, name, equals + 1, .origin.name = option->name});
    return true;
}

static bool add_env(struct context *context, const struct option *option, const char *value,
                    struct options *options)
{
    if (strchr(value, '=') != NULL)
        return add_pair(context, option, value, options);
    APPEND(context, &options->entries,
           (struct entry){ENTRY_ENV_KEEP, .text = value, .origin.name = option->name});
    return true;
}

static bool set_rewrite(struct context *context, const struct option *option, const char *value,
                        struct options *options)
{
    options->rewrite_off = is_word(value, "off");
    options->rewrite_eager = is_word(value, "eager");
    return options->rewrite_off || options->rewrite_eager || is_word(value, "lazy") ||
           FAIL(context, NULL, "%s takes %s, not '%s'", option->name, option->value, value);
}

static bool set_timeout(struct context *context, const struct option *option, const char *value,
                        struct options *options)
{
    char *end = NULL;
    const double seconds = strtod(value, &end);
    if (value[strspn(value, "0123456789.")] != '\0' || *end != '\0' ||
        !(seconds >= 1e-9 && seconds <= LONGEST_TIMEOUT))
        return FAIL(context, NULL, "%s takes a number of seconds above 0, as in 30 or 0.5, not '%s'",
                    option->name, value);
    options->timeout = (uint64_t)(seconds * 1e9);
    return true;
}

/* The one option whose value may be left out. */
static bool set_trace(struct context *context, const struct option *option, const char *value,
                      struct options *options)
{
    (void)option;
    APPEND(context, &options->trace, value != NULL ? value : "all");
    return true;
}

/* The one option with two values: the second is still at the front of `options->command`. */
static bool set_question(struct context *context, const struct option *option, const char *value,
                         struct options *options)
{
    if (*options->command == NULL)
        return FAIL(context, NULL, "%s needs two values: %s", option->name, option->value);
    options->explain_op = value;
    options->explain_target = *options->command++;
    return true;
}

#define FLAG(member) .flag = offsetof(struct options, member)

static const struct option table[] = {
    {"--profile", "FILE|NAME", "the profile to enforce (default: base); repeatable", add_text,
     FLAG(profiles)},
    {"--read", "PATH", "allow reading PATH and all below it", add_rule, .entry = ENTRY_READ},
    {"--write", "PATH", "allow reading and changing it", add_rule, .entry = ENTRY_WRITE},
    {"--exec", "PATH", "allow reading and executing it", add_rule, .entry = ENTRY_EXEC},
    {"--list", "PATH", "allow listing this folder, and nothing below it", add_rule, .entry = ENTRY_LIST},
    {"--deny", "PATH", "deny it, whatever allows it", add_rule, .entry = ENTRY_DENY},
    {"--readonly", "PATH", "deny writing it, whatever allows that", add_rule, .entry = ENTRY_READONLY},
    {"--mask", "PATH", "deny it, but let it read as an empty file", add_rule, .entry = ENTRY_MASK},
    {"--private", "PATH", "put a new, empty folder there for this run", add_rule, .entry = ENTRY_PRIVATE},
    {"--bind", "ADDRESS", "allow binding, as in tcp:*:8080", add_rule, .entry = ENTRY_BIND},
    {"--connect", "ADDRESS", "allow connecting, as in tcp:127.0.0.1:6379", add_rule, .entry = ENTRY_CONNECT},
    {"--env", "NAME[=VALUE]", "keep or set an environment variable", add_env, .entry = ENTRY_ENV_SET},
    {"--capability", "NAME", "keep a capability", add_rule, .entry = ENTRY_CAPABILITY},
    {"--set", "NAME=VALUE", "set a profile variable", add_pair, .entry = ENTRY_VARIABLE},
    {"--check", NULL, "validate the profile and test its `expect` list", set_flag, FLAG(check)},
    {"--explain", "OP TARGET", "show the verdict and its rule, as in: read /etc/hosts",
     .handle = set_question},
    {"--audit", "FILE", "append a JSON line for each denial", set_file, FLAG(audit)},
    {"--syslog", NULL, "send those lines to the system log", set_flag, FLAG(syslog)},
    {"--summary", NULL, "at the end, count the denials and show what would allow them", set_flag,
     FLAG(summary)},
    {"--learn", "FILE", "allow everything, and write the profile that was needed", set_file, FLAG(learn)},
    {"--from", "AUDIT", "with --learn: run nothing, and learn from this audit log", set_file, FLAG(from)},
    {"--timeout", "SECONDS", "then end every process of the sandbox, and exit 124", .handle = set_timeout},
    {"--kill-on-exit", NULL, "when the first process ends, end every other one", set_flag,
     FLAG(kill_on_exit)},
    {"--trace", NULL, "show each system call; --trace=openat,@network shows those", .handle = set_trace},
    {"--trace-file", "FILE", "write the trace there, and not to stderr", set_file, FLAG(trace_file)},
    {"--trace-summary", NULL, "show counts and times by call", set_flag, FLAG(trace_summary)},
    {"--trace-vdso", NULL, "also show the calls that the vDSO would answer", set_flag, FLAG(trace_vdso)},
    {"--plugin", "FILE|NAME", "load a plugin; settings follow, as in clock,shift=2h", add_text,
     FLAG(plugins)},
    {"--follower", "'COMMAND'", "run this version too, on the program's results; repeatable", add_text,
     FLAG(followers)},
    {"--record", "FILE", "write all that the program takes in to FILE", set_file, FLAG(record)},
    {"--replay", "FILE", "run the recorded program again, or PROGRAM, on that input", set_file, FLAG(replay)},
    {"--permissive", NULL, "report what would be denied, and allow it", set_flag, FLAG(permissive)},
    {"--quiet", NULL, "write no denial messages", set_flag, FLAG(quiet)},
    {"--no-mpk", NULL, "run without protection keys: the monitor is unprotected", set_flag, FLAG(no_mpk)},
    {"--intercept", "needed|all", "which system calls pass through the monitor", choose, FLAG(intercept_all),
     .choices = {"needed", "all"}},
    {"--rewrite", "lazy|eager|off", "patch system call sites when hot, at load, or never",
     .handle = set_rewrite},
    {"--backend", "sud|seccomp", "how the monitor's own system calls are guarded", choose, FLAG(gadgets),
     .choices = {"sud", "seccomp"}},
    {"--site-counts", NULL, "at exit, show how often each site took the slow path", set_flag,
     FLAG(site_counts)},
    {"--scan", NULL, "list the banned bytes in the files that follow, with their fixups", set_flag,
     FLAG(scan)},
    {"--status", "PID", "show whether that process is confined, and how", set_file, FLAG(status)},
    {"--doctor", NULL, "show what this machine supports", set_flag, FLAG(doctor)},
    {"--help", NULL, "show this text", set_flag, FLAG(help)},
    {"--version", NULL, "show the version", set_flag, FLAG(version)},
};

static const struct option *find_option(struct context *context, const char *name)
{
    struct suggestion suggestion = {.wrong = name};
    for (size_t i = 0; i < COUNT_OF(table); i++)
        if (strcmp(table[i].name, name) == 0)
            return &table[i];
    for (size_t i = 0; i < COUNT_OF(table); i++)
        suggestion_offer(&suggestion, table[i].name);
    if (name[1] == '-' || suggestion.distance == 1)
        set_error(context, NULL, "unknown option '%s'%s", name, suggestion_hint(context, &suggestion));
    else
        set_error(context, NULL, "unknown option '%s'; see lzbox --help", name);
    return NULL;
}

/* Takes the option and its value from the front of `options->command`. */
static bool take_option(struct context *context, struct options *options)
{
    const char *word = *options->command++;
    const size_t length = strcspn(word, "=");
    const struct option *option = find_option(context, copy_text(context, word, length));
    if (option == NULL)
        return false;
    const char *value = word[length] == '=' ? word + length + 1 : NULL;
    if (option->value == NULL && value != NULL && option->handle != set_trace)
        return FAIL(context, NULL, "%s takes no value", option->name);
    if (option->value != NULL && value == NULL) {
        if (*options->command == NULL || strncmp(*options->command, "--", 2) == 0)
            return FAIL(context, NULL, "%s needs a value: %s", option->name, option->value);
        value = *options->command++;
    }
    return option->handle(context, option, value, options);
}

/* A replay makes no call of the program's, so there is nothing to report, learn or change. */
static bool check_streams(struct context *context, const struct options *options)
{
    const bool asks = options->check || options->explain_op != NULL || options->from != NULL;
    if (options_lead(options) && asks)
        return FAIL(context, NULL, "--follower and --record go with neither --check, --explain nor --from");
    if (options->replay != NULL && (asks || options_lead(options) || options_trace(options) ||
                                    options->audit != NULL || options->syslog || options->learn != NULL ||
                                    options->summary || options->plugins.count != 0 || options->timeout != 0))
        return FAIL(
            context, NULL,
            "--replay goes with no option that records, follows, reports, times out or loads a plugin");
    return true;
}

bool options_parse(struct context *context, char *const *arguments, struct options *options)
{
    *options = (struct options){.command = arguments};
    while (*options->command != NULL && **options->command == '-') {
        if (strcmp(*options->command, "--") == 0) {
            options->command++;
            break;
        }
        if (!take_option(context, options))
            return false;
    }
    if (options->profiles.count == 0)
        APPEND(context, &options->profiles, "base");
    if (options->scan && *options->command == NULL)
        return FAIL(context, NULL, "--scan needs a file");
    const char *alone = options->doctor           ? "--doctor"
                        : options->status != NULL ? "--status"
                        : options->from != NULL   ? "--from"
                                                  : NULL;
    if (alone != NULL && *options->command != NULL)
        return FAIL(context, NULL, "%s runs no program", alone);
    if (options->from != NULL && options->learn == NULL)
        return FAIL(context, NULL, "--from needs --learn FILE, the profile to write");
    if (!check_streams(context, options))
        return false;
    options->permissive = options->permissive || options->learn != NULL;
    if (options->check + (options->explain_op != NULL) + (options->permissive || options->audit != NULL) > 1)
        return FAIL(context, NULL,
                    "--check and --explain go neither together nor with --audit, --permissive or --learn");
    return *options->command != NULL || options->check || options->explain_op != NULL || options->help ||
           options->version || options->replay != NULL || alone != NULL ||
           FAIL(context, NULL, "no program to run; see lzbox --help");
}

void options_print_help(FILE *stream)
{
    fputs("Usage: lzbox [OPTIONS] [--] PROGRAM [ARG...]\n"
          "Runs PROGRAM with only the files and addresses that a profile allows.\n\n",
          stream);
    for (const struct option *option = table; option < table + COUNT_OF(table); option++) {
        const int width =
            fprintf(stream, "  %s %s", option->name, option->value != NULL ? option->value : "");
        fprintf(stream, "%*s%s\n", HELP_COLUMN - width, "", option->help);
    }
    fputs("\nThe exit status is the program's own, or 124 after --timeout, 125 for a bad option or\n"
          "profile or an unsupported machine, 126 if PROGRAM cannot be run, 127 if it is not found.\n",
          stream);
}
