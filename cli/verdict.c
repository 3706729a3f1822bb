#include "cli/verdict.h"

#include "abi/audit_ring.h"
#include "cli/profile/calls.h"
#include "cli/profile/compile.h"
#include "cli/profile/network_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/suggestion.h"
#include "policy/walk.h"

#include <string.h>
#include <sys/stat.h>

static void decide(struct verdict *verdict, const char *target, bool allowed, const char *rule)
{
    *verdict = (struct verdict){{verdict->question.op, target, strlen(target)}, allowed, rule};
}

static const char *redirected(const struct inquiry *inquiry, const char *path)
{
    for (size_t i = 0; i < inquiry->plan->rules.redirects.count; i++) {
        const struct redirect_rule *redirect = &inquiry->plan->rules.redirects.items[i];
        const char *rest = path_below(path, redirect->source);
        if (rest != NULL)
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
    return path != NULL;
}

static const char *granting_rule(const struct inquiry *inquiry, const char *path, uint32_t right)
{
    for (size_t i = 0; i < inquiry->plan->rules.paths.count; i++) {
        const struct path_rule *rule = &inquiry->plan->rules.paths.items[i];
        if (((rule->grant | rule->grant_here) & right) != 0 && path_below(path, rule->path) != NULL &&
            (effect_rights(walk_effect(compile_one(inquiry->context, *rule), path, strlen(path))) & right) !=
                0)
            return origin_text(inquiry->context, &rule->origin);
    }
    return NULL;
}

static const char *denying_rule(const struct inquiry *inquiry, const struct resolved *path, uint32_t right)
{
    const char *rule = policy_path_denier(inquiry->policy, path->real, strlen(path->real), right);
    for (size_t i = 0; rule == NULL && i < path->links.count; i++)
        rule = policy_path_denier(inquiry->policy, path->links.items[i], strlen(path->links.items[i]),
                                  ACCESS_READ);
    return rule;
}

static bool is_hidden(const struct inquiry *inquiry, const char *path)
{
    struct stat status;
    const enum sight sight = policy_sight(inquiry->policy, path, strlen(path));
    return inquiry->plan->hide_metadata && sight != SIGHT_VISIBLE &&
           (sight == SIGHT_HIDDEN || lstat(path, &status) != 0 || !S_ISDIR(status.st_mode));
}

static const char *first_hidden(const struct inquiry *inquiry, const struct resolved *path)
{
    for (size_t i = 0; i < path->links.count; i++)
        if (is_hidden(inquiry, path->links.items[i]))
            return path->links.items[i];
    return is_hidden(inquiry, path->real) ? path->real : NULL;
}

static void check_path(const struct inquiry *inquiry, const struct resolved *path, struct verdict *verdict)
{
    const uint32_t right = operation_right(verdict->question.op);
    const char *hidden = first_hidden(inquiry, path);
    const char *denier = denying_rule(inquiry, path, right);
    const char *granter = granting_rule(inquiry, path->real, right);
    if (hidden != NULL)
        decide(verdict, hidden, false, denier);
    else if (verdict->question.op == OP_STAT && !inquiry->plan->hide_metadata)
        decide(verdict, path->real, true, "default, without hide_metadata");
    else if (verdict->question.op == OP_STAT)
        decide(verdict, path->real, true, granter != NULL ? granter : "lying on the way to what is allowed");
    else if (path_is_descriptor(path->real))
        decide(verdict, path->real, true, "the descriptor, within the mode that it has");
    else
        decide(verdict, path->real, denier == NULL && granter != NULL, denier != NULL ? denier : granter);
}

static bool ask_file(const struct inquiry *inquiry, const char *target, struct verdict *verdict)
{
    struct resolved path;
    struct stat status;
    if (!follow(inquiry, target, &path))
        return false;
    if (verdict->question.op == OP_READ && stat(path.real, &status) == 0 && S_ISDIR(status.st_mode))
        verdict->question.op = OP_LIST;
    check_path(inquiry, &path, verdict);
    return true;
}

static enum net_op net_op_of(const struct verdict *verdict)
{
    return verdict->question.op == OP_BIND ? NET_BIND : NET_CONNECT;
}

static const char *rule_text(const struct inquiry *inquiry, const struct origin *origin)
{
    return origin != NULL ? origin_text(inquiry->context, origin) : NULL;
}

/* Binding makes a file, so it needs files.write as well. */
static bool ask_unix_path(const struct inquiry *inquiry, const char *target, struct verdict *verdict)
{
    const enum net_op op = net_op_of(verdict);
    const uint32_t right = op == NET_BIND ? RIGHT_BIND : RIGHT_CONNECT;
    struct resolved path;
    if (!follow(inquiry, target, &path))
        return false;
    const char *denier = denying_rule(inquiry, &path, right);
    const char *granter = granting_rule(inquiry, path.real, right);
    if (granter == NULL)
        granter = rule_text(inquiry, inquiry->plan->rules.any_origin[op]);
    decide(verdict, format(inquiry->context, "unix:%s", path.real), denier == NULL && granter != NULL,
           denier != NULL ? denier : granter);
    if (!verdict->allowed || (op == NET_CONNECT && first_hidden(inquiry, &path) == NULL))
        return true;
    struct verdict file = {.question.op = op == NET_BIND ? OP_WRITE : OP_STAT};
    check_path(inquiry, &path, &file);
    if (!file.allowed)
        *verdict = file;
    return true;
}

static const char *address_rule_for(const struct inquiry *inquiry, enum net_op op,
                                    const struct net_target *target)
{
    const struct rules *rules = &inquiry->plan->rules;
    for (size_t i = 0; i < rules->addresses.count; i++) {
        const struct rules alone = {.addresses = {&rules->addresses.items[i], 1, 1}};
        if (policy_network(compile_policy(inquiry->context, &alone).policy, op, target))
            return rule_text(inquiry, &rules->addresses.items[i].origin);
    }
    return rule_text(inquiry, rules->any_origin[op]);
}

static const char *family_rule_for(const struct inquiry *inquiry, uint32_t family)
{
    const struct rules *rules = &inquiry->plan->rules;
    const struct origin *any =
        rules->any_origin[rules->any_origin[NET_CONNECT] != NULL ? NET_CONNECT : NET_BIND];
    return rule_text(inquiry, rules->family_origin[family] != NULL ? rules->family_origin[family] : any);
}

/* The address is read as a rule, which must then cover just one. A * stands for 0.0.0.0. */
static bool find_address_rule(const struct inquiry *inquiry, enum net_op op, const char *text,
                              const char **rule)
{
    struct rules read = {0};
    const struct entry entry = {ENTRY_CONNECT, .text = text, .origin = *inquiry->origin};
    if (!network_rule_add(inquiry->context, &(struct variables){0}, &entry, &read))
        return false;
    if (read.families != 0) {
        *rule = family_rule_for(inquiry, (uint32_t)__builtin_ctzll(read.families));
        return true;
    }
    const struct policy_address *address =
        read.addresses.count == 1 ? &read.addresses.items[0].address : NULL;
    const bool is_star = strstr(text, ":*:") != NULL;
    if (address == NULL || address->low_port != address->high_port ||
        (address->prefix != 8 * sizeof address->address && !is_star))
        return FAIL(inquiry->context, inquiry->origin, "'%s' must name one address and one port", text);
    struct net_target target = {
        (enum net_kind)address->kind, {[10] = 0xff, [11] = 0xff}, .port = address->low_port};
    if (!is_star)
        memcpy(target.address, address->address, sizeof target.address);
    *rule = address_rule_for(inquiry, op, &target);
    return true;
}

static bool ask_network(const struct inquiry *inquiry, const char *text, struct verdict *verdict)
{
    const char *name = strncmp(text, "unix:", strlen("unix:")) == 0 ? text + strlen("unix:") : NULL;
    const char *rule = NULL;
    if (name != NULL && *name != '@')
        return ask_unix_path(inquiry, name, verdict);
    if (name != NULL && strncmp(name + 1, RENDEZVOUS_PREFIX, strlen(RENDEZVOUS_PREFIX)) == 0) {
        decide(verdict, text, false, "lzbox itself: such names serve its reports");
        return true;
    }
    if (name != NULL)
        rule = address_rule_for(
            inquiry, net_op_of(verdict),
            &(struct net_target){NET_ABSTRACT, .name = name + 1, .name_length = strlen(name + 1)});
    else if (!find_address_rule(inquiry, net_op_of(verdict), text, &rule))
        return false;
    decide(verdict, text, rule != NULL, rule);
    return true;
}

static bool ask_call(const struct inquiry *inquiry, const char *name, struct verdict *verdict)
{
    const struct rules *rules = &inquiry->plan->rules;
    uint32_t number = 0;
    if (!call_number(inquiry->context, name, inquiry->origin, &number))
        return false;
    const struct call_rule rule =
        number < rules->calls.count ? rules->calls.items[number] : (struct call_rule){0};
    const bool allowed = rule.verdict == CALL_ALLOWED;
    if (call_is_refused(number))
        decide(verdict, name, false, "lzbox itself: no profile can allow this call");
    else
        decide(verdict, name, allowed,
               allowed && rule.origin == NULL ? "default" : rule_text(inquiry, rule.origin));
    return true;
}

bool verdict_find(const struct inquiry *inquiry, const char *op, const char *target, struct verdict *verdict)
{
    struct suggestion suggestion = {.wrong = op};
    if (*target == '\0')
        return FAIL(inquiry->context, inquiry->origin, "the target is empty");
    for (enum operation known = 0; known < OP_COUNT; known++) {
        suggestion_offer(&suggestion, operation_name(known));
        if (strcmp(op, operation_name(known)) != 0)
            continue;
        *verdict = (struct verdict){.question.op = known};
        if (known == OP_SYSCALL)
            return ask_call(inquiry, target, verdict);
        return (operation_right(known) != 0 ? ask_file : ask_network)(inquiry, target, verdict);
    }
    return FAIL(inquiry->context, inquiry->origin, "unknown operation '%s'%s", op,
                suggestion_hint(inquiry->context, &suggestion));
}
