/* No question reads outside an image that policy_valid accepts. Random bytes would hardly ever be accepted,
 * so the input is a list of changes to a real image, followed by a path to ask about. */
#include "cli/profile/compile.h"
#include "cli/profile/valid.h"
#include "policy/decide.h"
#include "runtime/string.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct compiled sample_image(struct context *context)
{
    static const char *parts[] = {"**", "[!a-c]*.?\\x"};
    const string_list glob = {parts, COUNT_OF(parts), COUNT_OF(parts)};
    struct rules rules = {0};
    APPEND(context, &rules.paths, (struct path_rule){"/a", .grant = RIGHTS_ALL});
    APPEND(context, &rules.paths, (struct path_rule){"/a/b", .remove = ACCESS_WRITE, .origin.name = "x"});
    APPEND(context, &rules.paths, (struct path_rule){"/", glob, .remove = RIGHTS_ALL, .origin.name = "y"});
    APPEND(context, &rules.paths, (struct path_rule){"/a/b/d.ex/e/f/g", .grant = RIGHTS_READ});
    APPEND(context, &rules.addresses, (struct address_rule){.address = {.kind = NET_TCP, .prefix = 100}});
    APPEND(context, &rules.addresses, (struct address_rule){{.kind = NET_ABSTRACT}, .name = "*a"});
    APPEND(context, &rules.redirects, (struct redirect_rule){"/a", .target = "/c"});
    APPEND(context, &rules.calls, (struct call_rule){CALL_DENIED, &rules.paths.items[1].origin});
    return compile_policy(context, &rules);
}

static void ask(const struct policy *policy, size_t size, const char *path)
{
    const struct verdict verdict =
        policy_decide(policy, OP_READ, &(struct target){.name = path, strlen(path)});
    if (verdict.rule != NULL && strlen(verdict.rule) >= size)
        abort();
    const char *source = NULL;
    policy_may_tell(policy, path);
    const char *rule = policy_redirect(policy, path, strlen(path), &source);
    if ((rule != NULL && strlen(rule) >= size) ||
        (!policy_call(policy, 0, &rule) && rule != NULL && strlen(rule) >= size))
        abort();
    policy_sight(policy, path, strlen(path));
    policy_link_forbidden(policy, path, strlen(path));
    policy_move_may_gain(policy, path, "/a/b", true);
    policy_move_may_gain(policy, "/a", path, true);
    for (enum net_kind kind = NET_TCP; kind <= NET_ABSTRACT; kind++)
        policy_network(policy, NET_BIND,
                       &(struct net_target){kind, .name = path, .name_length = strlen(path)});
    policy_network(policy, NET_CONNECT, &(struct net_target){NET_FAMILY, .family = (uint32_t)strlen(path)});
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct context context = {0};
    const struct compiled sample = sample_image(&context);
    uint8_t *image = memcpy(allocate(&context, sample.size), sample.policy, sample.size);
    for (; size >= 3 && data[0] != '/'; data += 3, size -= 3)
        image[(size_t)(data[0] << 8 | data[1]) % sample.size] = data[2];
    const char *path =
        size > 0 && data[0] == '/' ? copy_text(&context, (const char *)data, size) : "/a/b/d.ex";
    if (policy_valid(image, sample.size))
        ask((const struct policy *)image, sample.size, path);
    context_free(&context);
    return 0;
}
