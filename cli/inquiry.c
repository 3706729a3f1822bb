#include "cli/inquiry.h"

#include "cli/profile/calls.h"
#include "cli/profile/compile.h"
#include "cli/profile/host_rule.h"
#include "cli/profile/network_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/private.h"
#include "cli/profile/suggestion.h"
#include "policy/decide.h"
#include "policy/walk.h"

#include <linux/capability.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

static struct verdict ask(const struct inquiry *inquiry, enum operation op, const struct target *target)
{
    return policy_decide(inquiry->policy, op, target);
}

/* `granter` is the rule to name if the verdict allows it. */
static void conclude(const struct inquiry *inquiry, struct answer *answer, const char *target,
                     struct verdict verdict, const char *granter)
{
    const size_t start = strncmp(target, "unix:", strlen("unix:")) == 0 ? strlen("unix:") : 0;
    target = format(
        inquiry->context, "%.*s%s", (int)start, target,
        policy_seen_name(inquiry->policy, target + start, allocate(inquiry->context, NAME_SIZE), NAME_SIZE));
    answer->question = (struct question){answer->question.op, target, strlen(target)};
    if (answer->question.op == OP_READ && (verdict.access & ACCESS_MASKED) != 0)
        verdict.rule = format(inquiry->context, "%s, so it reads as an empty file", verdict.rule);
    answer->allowed = verdict.decision == ALLOWED;
    answer->rule = answer->allowed               ? granter
                   : verdict.decision == REFUSED ? format(inquiry->context, "lzbox itself: %s", verdict.rule)
                                                 : verdict.rule;
}

static const char *redirected(const struct inquiry *inquiry, const char *path)
{
    for (size_t i = 0; i < inquiry->plan->rules.redirects.count; i++) {
        const struct redirect_rule *redirect = &inquiry->plan->rules.redirects.items[i];
        const char *rest = path_below(path, redirect->source);
        if (rest != NULL && !redirect->both_ways)
            return path_join(inquiry->context, redirect->target, rest);
    }
    return path;
}

/* One component at a time, as the monitor goes: a redirect decides where the next one is looked for. */
static bool follow(const struct inquiry *inquiry, const char *text, struct resolved *result)
{
    struct context *context = inquiry->context;
    const char *path = path_absolute(context, inquiry->origin, inquiry->origin->folder, text);
    *result = (struct resolved){.real = "/"};
    for (char *rest = path != NULL ? format(context, "%s", path) : NULL; rest != NULL;) {
        struct resolved step;
        if (!path_resolve(context, path_join(context, result->real, strsep(&rest, "/")), NULL, &step))
            return FAIL(context, inquiry->origin, "too many levels of symbolic links in %s", text);
        for (size_t i = 0; i < step.links.count; i++)
            APPEND(context, &result->links, step.links.items[i]);
        result->real = redirected(inquiry, step.real);
    }
    result->real = redirected(inquiry, private_host_name(context, &inquiry->plan->rules, result->real));
    return path != NULL;
}

static const char *granting_rule(const struct inquiry *inquiry, const char *path, uint32_t right)
{
    for (size_t i = 0; i < inquiry->plan->rules.paths.count; i++) {
        const struct path_rule seen =
            rules_as_seen(&inquiry->plan->rules, inquiry->plan->rules.paths.items[i]);
        const struct path_rule *rule = &seen;
        if (((rule->grant | rule->grant_here) & right) != 0 && path_below(path, rule->path) != NULL &&
            (effect_rights(walk_effect(compile_one(inquiry->context, *rule), path, strlen(path))) & right) !=
                0)
            return origin_text(inquiry->context, &rule->origin);
    }
    return NULL;
}

/* Looks up what policy_decide needs to know of a file. */
static struct target target_at(const struct inquiry *inquiry, const char *path)
{
    struct stat status;
    struct statfs system;
    return (struct target){path, strlen(path),
                           .is_folder = lstat(path, &status) == 0 && S_ISDIR(status.st_mode),
                           .on_procfs = statfs(path_parent(inquiry->context, path), &system) == 0 &&
                                        system.f_type == PROC_SUPER_MAGIC};
}

/* A name that has others below it counts as a folder if it does not exist yet. */
static bool is_hidden(const struct inquiry *inquiry, const char *path, bool has_more_below)
{
    struct target target = target_at(inquiry, path);
    target.is_folder |= has_more_below && access(path, F_OK) != 0;
    return ask(inquiry, OP_STAT, &target).decision != ALLOWED;
}

/* The monitor stops at the first hidden name on the way, and remembers a link that a rule denies. */
static struct target target_behind(const struct inquiry *inquiry, const struct resolved *path,
                                   enum operation op)
{
    struct target target = target_at(inquiry, path->real);
    for (size_t i = 0; i < path->links.count; i++) {
        struct target link = target_at(inquiry, path->links.items[i]);
        link.blocked = is_hidden(inquiry, link.name, false);
        if (link.blocked)
            return link;
        const struct verdict verdict = ask(inquiry, OP_FOLLOW, &link);
        if (verdict.decision != ALLOWED && op != OP_STAT) {
            target.blocked = true;
            target.blocked_by = verdict.rule;
        }
    }
    for (const char *name = path->real; strcmp(name, "/") != 0; name = path_parent(inquiry->context, name))
        target.blocked |= is_hidden(inquiry, name, name != path->real);
    return target;
}

static void check_path(const struct inquiry *inquiry, const struct resolved *path, struct answer *answer)
{
    const enum operation op = answer->question.op;
    const struct target target = target_behind(inquiry, path, op);
    struct verdict verdict = ask(inquiry, op, &target);
    const char *granter = granting_rule(inquiry, path->real, operation_right(op));
    if (op == OP_STAT && !inquiry->plan->rules.hide_metadata) {
        granter = "default, without hide_metadata";
    } else if (op == OP_STAT && granter == NULL) {
        granter = "lying on the way to what is allowed";
    } else if (op != OP_STAT && path_is_descriptor(target.name)) { /* the monitor does not ask the policy */
        verdict.decision = ALLOWED;
        granter = "the descriptor, within the mode that it has";
    }
    conclude(inquiry, answer, target.name, verdict, granter);
}

static bool ask_file(const struct inquiry *inquiry, const char *target, struct answer *answer)
{
    struct resolved path;
    struct stat status;
    if (!follow(inquiry, target, &path))
        return false;
    if (answer->question.op == OP_READ && stat(path.real, &status) == 0 && S_ISDIR(status.st_mode))
        answer->question.op = OP_LIST;
    check_path(inquiry, &path, answer);
    return true;
}

static enum net_op net_op_of(const struct answer *answer)
{
    return answer->question.op == OP_BIND ? NET_BIND : NET_CONNECT;
}

static const char *rule_text(const struct inquiry *inquiry, const struct origin *origin)
{
    return origin != NULL ? origin_text(inquiry->context, origin) : NULL;
}

/* Binding makes a file, so it needs files.write as well. */
static bool ask_unix_path(const struct inquiry *inquiry, const char *target, struct answer *answer)
{
    const enum net_op op = net_op_of(answer);
    const uint32_t right = op == NET_BIND ? RIGHT_BIND : RIGHT_CONNECT;
    struct resolved path;
    if (!follow(inquiry, target, &path))
        return false;
    struct target socket = target_behind(inquiry, &path, answer->question.op);
    socket.address = &(struct net_target){NET_UNIX, .name = path.real, .name_length = strlen(path.real)};
    socket.blocked = socket.blocked_by != NULL; /* a hidden name is reported as a file, below */
    const char *granter = granting_rule(inquiry, path.real, right);
    conclude(inquiry, answer, format(inquiry->context, "unix:%s", path.real),
             ask(inquiry, answer->question.op, &socket),
             granter != NULL ? granter : rule_text(inquiry, inquiry->plan->rules.any_origin[op]));
    if (!answer->allowed)
        return true;
    struct answer file = {.question.op = op == NET_BIND ? OP_WRITE : OP_STAT};
    check_path(inquiry, &path, &file);
    if (!file.allowed)
        *answer = file;
    return true;
}

static const char *address_rule_for(const struct inquiry *inquiry, enum net_op op,
                                    const struct net_target *target)
{
    const struct rules *rules = &inquiry->plan->rules;
    if (target->kind == NET_FAMILY && rules->family_origin[target->family] != NULL)
        return rule_text(inquiry, rules->family_origin[target->family]);
    for (size_t i = 0; i < rules->addresses.count; i++) {
        const struct rules alone = {.addresses = {&rules->addresses.items[i], 1, 1}};
        if (policy_network(compile_policy(inquiry->context, &alone).policy, op, target))
            return rule_text(inquiry, &rules->addresses.items[i].origin);
    }
    return rule_text(inquiry, rules->any_origin[rules->any_origin[op] != NULL ? op : !op]);
}

/* No policy image holds host names or tcp:self, so `granter` gets the rule that the supervisor would find.
 * The target stands for whatever address a name has, which only a rule for every address covers. */
static bool read_host(const struct inquiry *inquiry, const char *text, const struct address_rule *host,
                      struct net_target *target, const char **granter)
{
    if (host->name != NULL && host->address.low_port != host->address.high_port)
        return FAIL(inquiry->context, inquiry->origin, "'%s' must name one address and one port", text);
    *target =
        (struct net_target){(enum net_kind)host->address.kind, NET_IPV4_ANY, .port = host->address.low_port};
    const struct address_rule *rule = host_rule_find(&inquiry->plan->rules, host->name, target);
    *granter = rule != NULL ? rule_text(inquiry, &rule->origin) : NULL;
    return true;
}

/* The address is read as a rule, which must then cover just one. A * stands for 0.0.0.0. */
static bool read_address(const struct inquiry *inquiry, const char *text, struct net_target *target,
                         const char **granter)
{
    struct rules read = {0};
    const struct entry entry = {ENTRY_CONNECT, .text = text, .origin = *inquiry->origin};
    if (!network_rule_add(inquiry->context, &(struct variables){0}, &entry, &read))
        return false;
    if (read.families != 0) {
        *target = (struct net_target){NET_FAMILY, .family = (uint32_t)__builtin_ctzll(read.families)};
        return true;
    }
    if (read.hosts.count == 1)
        return read_host(inquiry, text, &read.hosts.items[0], target, granter);
    const struct policy_address *address =
        read.addresses.count == 1 ? &read.addresses.items[0].address : NULL;
    const bool is_star = strstr(text, ":*:") != NULL;
    if (address == NULL || address->low_port != address->high_port ||
        (address->prefix != 8 * sizeof address->address && !is_star))
        return FAIL(inquiry->context, inquiry->origin, "'%s' must name one address and one port", text);
    *target = (struct net_target){
        (enum net_kind)address->kind, {[10] = 0xff, [11] = 0xff}, .port = address->low_port};
    if (!is_star)
        memcpy(target->address, address->address, sizeof target->address);
    return true;
}

static bool ask_network(const struct inquiry *inquiry, const char *text, struct answer *answer)
{
    const char *name = strncmp(text, "unix:", strlen("unix:")) == 0 ? text + strlen("unix:") : NULL;
    struct net_target address;
    const char *granter = NULL;
    if (name != NULL && *name != '@')
        return ask_unix_path(inquiry, name, answer);
    if (name != NULL)
        address = (struct net_target){NET_ABSTRACT, .name = name + 1, .name_length = strlen(name + 1)};
    else if (!read_address(inquiry, text, &address, &granter))
        return false;
    if (granter != NULL && answer->question.op == OP_CONNECT) {
        conclude(inquiry, answer, text, (struct verdict){.decision = ALLOWED}, granter);
        return true;
    }
    conclude(inquiry, answer, text, ask(inquiry, answer->question.op, &(struct target){.address = &address}),
             address_rule_for(inquiry, net_op_of(answer), &address));
    return true;
}

static bool ask_call(const struct inquiry *inquiry, const char *name, struct answer *answer)
{
    const struct rules *rules = &inquiry->plan->rules;
    uint32_t number = 0;
    if (!call_number(inquiry->context, name, inquiry->origin, &number))
        return false;
    const struct origin *origin = number < rules->calls.count ? rules->calls.items[number].origin : NULL;
    struct verdict verdict = ask(inquiry, OP_SYSCALL, &(struct target){name, .number = number});
    if (call_is_refused(number))
        verdict = (struct verdict){REFUSED, .rule = "no profile can allow this call"};
    if (number == SYS_chroot && (inquiry->plan->capabilities >> CAP_SYS_CHROOT & 1) == 0)
        verdict = (struct verdict){REFUSED, .rule = "it needs `capabilities: [sys_chroot]`"};
    conclude(inquiry, answer, name, verdict, origin != NULL ? rule_text(inquiry, origin) : "default");
    return true;
}

bool inquiry_answer(const struct inquiry *inquiry, const char *op, const char *target, struct answer *answer)
{
    struct suggestion suggestion = {.wrong = op};
    if (*target == '\0')
        return FAIL(inquiry->context, inquiry->origin, "the target is empty");
    for (enum operation known = 0; known < OP_COUNT; known++) {
        suggestion_offer(&suggestion, operation_name(known));
        if (strcmp(op, operation_name(known)) != 0)
            continue;
        *answer = (struct answer){.question.op = known};
        if (known == OP_SYSCALL)
            return ask_call(inquiry, target, answer);
        return (operation_right(known) != 0 ? ask_file : ask_network)(inquiry, target, answer);
    }
    return FAIL(inquiry->context, inquiry->origin, "unknown operation '%s'%s", op,
                suggestion_hint(inquiry->context, &suggestion));
}
