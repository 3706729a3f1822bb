/* Any text is either refused with a message, or compiles to a valid image. Includes are not followed. */
#include "cli/launch/plan.h"
#include "cli/profile/compile.h"
#include "cli/profile/keys.h"
#include "cli/profile/valid.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static bool make_plan(struct context *context, const char *text, size_t length, struct plan *plan)
{
    static const struct origin file = {.name = "fuzz.yaml", .folder = "/nonexistent"};
    static char variable[] = "NAME=value";
    char *const environment[] = {variable, NULL};
    struct profile profile = PROFILE_DEFAULTS;
    entry_list includes = {0};
    const struct value *root = document_parse(context, &file, text, length);
    return root != NULL && keys_includes(context, root, &includes) && keys_apply(context, root, &profile) &&
           plan_make(context, &profile, environment, plan);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct context context = {0};
    struct plan plan;
    const bool accepted = make_plan(&context, (const char *)data, size, &plan);
    if (accepted != (context.error == NULL))
        abort();
    if (accepted) {
        const struct compiled compiled = compile_policy(&context, &plan.rules);
        if (!policy_valid(compiled.policy, compiled.size))
            abort();
    }
    context_free(&context);
    return 0;
}
