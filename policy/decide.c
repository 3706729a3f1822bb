/* Puts the matchers of this folder together into one verdict. */
#include "policy/decide.h"

#include "abi/audit_ring.h"
#include "policy/advice.h"
#include "policy/walk.h"
#include "runtime/string.h"

static struct verdict allowed_if(bool allowed, const char *rule)
{
    return (struct verdict){allowed ? ALLOWED : DENIED, .rule = allowed ? NULL : rule};
}

static struct verdict refused_if(bool refused, const char *reason)
{
    return (struct verdict){refused ? REFUSED : ALLOWED, .rule = refused ? reason : NULL};
}

static bool ends_with(const char *name, size_t length, const char *end)
{
    return length > strlen(end) && memcmp(name + length - strlen(end), end, strlen(end)) == 0;
}

size_t undeleted_length(const char *name, size_t length)
{
    static const char mark[] = " (deleted)";
    return ends_with(name, length, mark) && name[length - sizeof mark] != '/' ? length - strlen(mark)
                                                                              : length;
}

/* pagemap also tells which page a gadget of the seccomp backend has been written to. */
bool policy_may_show_memory(const char *name, size_t length)
{
    return ends_with(name, length, "/mem") || ends_with(name, length, "/syscall") ||
           ends_with(name, length, "/kcore") || ends_with(name, length, "/pagemap");
}

static bool starts_with(const char *name, size_t length, const char *start)
{
    return length >= strlen(start) && memcmp(name, start, strlen(start)) == 0;
}

static bool is_set_aside(const char *name, size_t length)
{
    size_t last = length;
    while (last > 0 && name[last - 1] != '/')
        last--;
    return starts_with(name + last, length - last, MOVING_PREFIX);
}

/* The name of a memfd looks like a path, but the program has chosen all of it. */
static bool has_path(const struct target *file)
{
    return file->name[0] == '/' && !(starts_with(file->name, file->length, "/memfd:") &&
                                     undeleted_length(file->name, file->length) < file->length);
}

static struct verdict decide_path(const struct policy *policy, const char *path, size_t length,
                                  uint32_t right)
{
    const struct policy_effect sum = walk_effect(policy, path, length);
    const uint32_t access =
        (effect_rights(sum) & (RIGHTS_FILE | ACCESS_ALIASED | ACCESS_MASKED | ACCESS_QUIET |
                               (sum.remove & ACCESS_WRITE ? 0 : ACCESS_MAKE | ACCESS_FILL))) |
        (sum.grant & ACCESS_WRITE ? ACCESS_MOVABLE : 0);
    return (struct verdict){(access & right) != 0 ? ALLOWED : DENIED, access,
                            (sum.remove & right) != 0 ? policy_text(policy, sum.origin) : NULL};
}

static struct verdict decide_file(const struct policy *policy, const struct target *file, uint32_t right)
{
    if (!has_path(file)) { /* a pipe and its like have the rights of the root */
        const struct verdict root = decide_path(policy, "/", 1, right);
        return root.decision == ALLOWED ? root : refused_if(true, "the descriptor is not open for that");
    }
    struct verdict verdict = decide_path(policy, file->name, file->length, right);
    const size_t shorter = file->from_descriptor ? undeleted_length(file->name, file->length) : file->length;
    if (shorter < file->length) {
        /* The mark may be the kernel's or a part of the name, so both readings must allow it. */
        const struct verdict other = decide_path(policy, file->name, shorter, right);
        verdict = (struct verdict){verdict.decision == ALLOWED ? other.decision : DENIED,
                                   (verdict.access & other.access) |
                                       (other.access & (ACCESS_ALIASED | ACCESS_QUIET)),
                                   verdict.rule != NULL ? verdict.rule : other.rule};
    }
    if (file->blocked)
        return (struct verdict){DENIED, verdict.access & ACCESS_QUIET,
                                verdict.rule != NULL ? verdict.rule : file->blocked_by};
    return verdict.decision == ALLOWED && file->on_procfs && policy_may_show_memory(file->name, file->length)
               ? refused_if(true, "it would show the monitor's memory")
               : verdict;
}

static struct verdict decide_metadata(const struct policy *policy, const struct target *file)
{
    if (!policy->hide_metadata)
        return allowed_if(true, NULL);
    const enum sight sight = policy_sight(policy, file->name, file->length);
    struct verdict verdict = decide_path(policy, file->name, file->length, ACCESS_LIST);
    verdict.decision =
        !file->blocked && (sight == SIGHT_VISIBLE || (sight == SIGHT_IF_FOLDER && file->is_folder)) ? ALLOWED
                                                                                                    : DENIED;
    return verdict;
}

/* A file can turn into a folder at any moment, so a rename takes every name for a tree. */
static bool gains_rights(const struct policy *policy, enum operation op, const struct target *file)
{
    if (op == OP_RENAME)
        return policy_move_may_gain(policy, file->name, file->new_name, true) ||
               policy_move_may_plant(policy, file->name, file->new_name);
    const uint32_t gained = decide_path(policy, file->new_name, strlen(file->new_name), 0).access &
                            ~decide_file(policy, file, ACCESS_LIST).access;
    return (gained & RIGHTS_FILE) != 0 ||
           (has_path(file) && policy_move_may_gain(policy, file->name, file->new_name, false));
}

static struct verdict decide_address(const struct policy *policy, enum net_op op, const struct target *target)
{
    const struct net_target *address = target->address;
    if (address->kind == NET_ABSTRACT && starts_with(address->name, address->name_length, RENDEZVOUS_PREFIX))
        return refused_if(true, "such names serve lzbox's reports");
    const char *rule = address->kind == NET_UNIX
                           ? decide_path(policy, address->name, address->name_length, ACCESS_READ).rule
                           : NULL;
    return allowed_if(rule == NULL && !target->blocked && policy_network(policy, op, address),
                      rule != NULL ? rule : target->blocked_by);
}

static struct verdict decide_call(const struct policy *policy, uint32_t number)
{
    const char *rule = NULL;
    const bool allowed = policy_call(policy, number, &rule);
    return allowed_if(allowed, rule);
}

struct verdict policy_decide(const struct policy *policy, enum operation op, const struct target *target)
{
    switch (op) {
    case OP_SYSCALL:
        return decide_call(policy, target->number);
    case OP_BIND:
    case OP_CONNECT:
        return decide_address(policy, op == OP_BIND ? NET_BIND : NET_CONNECT, target);
    case OP_STAT:
        return decide_metadata(policy, target);
    case OP_FOLLOW: {
        struct verdict verdict = decide_path(policy, target->name, target->length, ACCESS_READ);
        verdict.decision = verdict.rule == NULL ? ALLOWED : DENIED;
        return verdict;
    }
    case OP_SYMLINK:
        return refused_if(policy_link_forbidden(policy, target->name, target->length) ||
                              is_set_aside(target->name, target->length),
                          "the next start would follow it");
    case OP_LINK:
    case OP_RENAME:
        if (is_set_aside(target->new_name, strlen(target->new_name)))
            return refused_if(true, "lzbox uses such names itself");
        return refused_if(gains_rights(policy, op, target), "the rules for the two names differ");
    default:
        return decide_file(policy, target,
                           operation_right(op) | (op == OP_WRITE && target->is_folder ? ACCESS_MAKE : 0));
    }
}
