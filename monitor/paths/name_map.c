/* Reads the name map from the policy and from the task. */
#include "monitor/paths/name_map.h"

#include "abi/settings.h"
#include "monitor/core/task.h"
#include "policy/policy.h"
#include "runtime/string.h"

bool paths_are_virtual(void)
{
    return settings.virtual_paths || task_self()->root != NULL;
}

const char *name_map_root(void)
{
    const char *root = task_self()->root;
    return root != NULL ? root : "";
}

const char *name_map_target(const char *name, size_t length, const char **source)
{
    return policy_redirect(settings.requested, name, length, source);
}

const char *name_map_source(const char *name, size_t length)
{
    return policy_redirect_back(settings.requested, name, length);
}

char *name_map_unprivate(char name[NAME_SIZE])
{
    policy_seen_name(settings.requested, name, name, NAME_SIZE);
    return name;
}

const char *name_map_seen(char name[NAME_SIZE])
{
    char root[NAME_SIZE];
    const bool root_is_private =
        policy_seen_name(settings.requested, name_map_root(), root, sizeof root) == root;
    return name_map_below_root(root_is_private ? name : name_map_unprivate(name));
}

const char *name_map_below_root(const char *name)
{
    const char *root = name_map_root();
    const size_t length = strlen(root);
    if (length == 0 || strncmp(name, root, length) != 0)
        return name;
    return name[length] == '/' ? name + length : name[length] == '\0' ? "/" : name;
}
