#include "cli/launch/plugins.h"

#include "cli/launch/trace_plan.h"
#include "cli/launch/vectors.h"
#include "cli/profile/calls.h"
#include "cli/profile/file_rule.h"
#include "cli/profile/path.h"
#include "cli/profile/suggestion.h"
#include "runtime/string.h"

#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#define THREAD_SIZE_MAX (1U << 20)
#define SHARED_SIZE_MAX (1U << 30)

extern const uint8_t embedded_clock[], embedded_example[], embedded_fault[], embedded_follow[],
    embedded_end[];

static const struct {
    const char *name;
    const uint8_t *file, *end;
} shipped[] = {{"clock", embedded_clock, embedded_example},
               {"example", embedded_example, embedded_fault},
               {"fault", embedded_fault, embedded_follow},
               {"follow", embedded_follow, embedded_end}};

/* monitor/exports.list has them too. */
static const char *const imports[] = {
#define IMPORT(name) #name,
#include "abi/plugin_imports.def"
    "memcpy", "memmove", "memset", "memcmp", "memchr", "strlen", "strcmp", "strncmp", NULL};

/* One --plugin, while it is read. */
struct request {
    struct context *context;
    struct origin origin;
    struct module module;
    struct lz_plugin self; /* its pointers are offsets from the module's base */
    const char *calls, *functions, *keys, *file_keys;
    struct plan *plan;
};

static string_list split(struct context *context, const char *text, const char *separators)
{
    string_list words = {0};
    for (size_t length = 0; *(text += strspn(text, separators)) != '\0'; text += length) {
        length = strcspn(text, separators);
        APPEND(context, &words, copy_text(context, text, length));
    }
    return words;
}

static bool find_file(struct request *request, const char *name, struct rules *rules)
{
    struct context *context = request->context;
    const char *suffix = strrchr(name, '.');
    if (strchr(name, '/') != NULL || (suffix != NULL && strcmp(suffix, ".so") == 0)) {
        const char *path = path_absolute(context, NULL, NULL, name);
        return path != NULL && library_load(context, NULL, "plugin", path, imports, rules, &request->module);
    }
    for (size_t i = 0; i < COUNT_OF(shipped); i++)
        if (strcmp(shipped[i].name, name) == 0) {
            request->module.file = shipped[i].file;
            const char *problem =
                library_check(context, shipped[i].file, (size_t)(shipped[i].end - shipped[i].file), imports);
            return problem == NULL || FAIL(context, &request->origin, "%s", problem);
        }
    return FAIL(context, NULL, "unknown plugin '%s'; lzbox has clock, example and fault, and a file is ./%s",
                name, name);
}

static bool read_list(const struct request *request, const char *pointer, const char **text)
{
    *text = pointer != NULL ? module_string(&request->module, (uint64_t)pointer) : "";
    return *text != NULL || FAIL(request->context, &request->origin, "a list in lz_plugin is not a string");
}

/* Returns the size of struct lz_plugin in that version, or 0 for an unknown one. */
static size_t description_size(uint32_t version)
{
    return version == 1                   ? offsetof(struct lz_plugin, files)
           : version == LZ_PLUGIN_VERSION ? sizeof(struct lz_plugin)
                                          : 0;
}

/* Linked at address 0, in a buffer of its own, so that the pointers in lz_plugin can be followed. */
static bool read_description(struct request *request)
{
    struct context *context = request->context;
    struct module trial = request->module;
    const struct lz_plugin *self = &request->self;
    const uint64_t offset = module_symbol(&trial, "lz_plugin");
    uint32_t version = 0;
    if (offset == 0 || !module_read(&trial, offset, &version, sizeof version))
        return FAIL(context, &request->origin, "it does not define lz_plugin");
    const size_t size = description_size(version);
    if (size == 0 || module_segment_at(&trial, offset, size) == NULL)
        return FAIL(context, &request->origin,
                    "it is for version %u of plugin.h, and this lzbox has versions 1 to %u", version,
                    LZ_PLUGIN_VERSION);
    trial.bytes = allocate(context, module_size(&trial, true));
    module_link(&trial, NULL);
    memcpy(&request->self, trial.bytes + offset, size);
    if ((self->flags & ~(LZ_VECTORS | LZ_VDSO | LZ_RESTARTS)) != 0 || self->thread_size > THREAD_SIZE_MAX ||
        self->shared_size > SHARED_SIZE_MAX)
        return FAIL(context, &request->origin,
                    "it has unknown flags, a thread_size above 1 MiB, or a shared_size above 1 GiB");
    request->self.flags |= library_has_libc(&trial) ? LZ_VECTORS : 0;
    const uint64_t use = (self->flags & LZ_VECTORS) == 0 ? vectors_first_use(&trial) : 0;
    if (use != 0)
        return FAIL(context, &request->origin,
                    "it uses the program's vector registers at 0x%" PRIx64
                    "; compile it with -mgeneral-regs-only, or set LZ_VECTORS",
                    use);
    return read_list(request, self->calls, &request->calls) &&
           read_list(request, self->functions, &request->functions) &&
           read_list(request, self->settings, &request->keys) &&
           read_list(request, self->files, &request->file_keys);
}

static bool check_key(struct request *request, const char *key)
{
    const string_list keys =
        split(request->context,
              format(request->context, "%s %s calls functions%s", request->keys, request->file_keys,
                     request->self.shared_size != 0 ? " shared" : ""),
              " ");
    struct suggestion suggestion = {.wrong = key};
    for (size_t i = 0; i < keys.count; i++) {
        if (strcmp(keys.items[i], key) == 0)
            return true;
        suggestion_offer(&suggestion, keys.items[i]);
    }
    return FAIL(request->context, &request->origin, "unknown setting '%s'%s", key,
                suggestion_hint(request->context, &suggestion));
}

static bool is_file_key(const struct request *request, const char *key)
{
    const string_list keys = split(request->context, request->file_keys, " ");
    for (size_t i = 0; i < keys.count; i++)
        if (strcmp(keys.items[i], key) == 0)
            return true;
    return strcmp(key, "shared") == 0 && request->self.shared_size != 0;
}

/* Returns the value that the plugin is to get, or NULL on an error. Any value may name a file that the plugin
 * opens, and one that is declared to do so is kept from the program. The rule is a guard, so it holds under
 * --permissive. */
static const char *take_value(struct request *request, const char *key, const char *value)
{
    struct context *context = request->context;
    const bool is_file = is_file_key(request, key);
    if (is_file && *value == '\0') {
        set_error(context, &request->origin, "%s takes a path", key);
        return NULL;
    }
    if (!is_file && (*value == '\0' || !library_imports(&request->module, "lz_file_call")))
        return value;
    const char *path = path_absolute(context, &request->origin, NULL, value);
    struct resolved resolved = {.real = path};
    const struct path_rule rule = {.remove = RIGHTS_ALL, .guard = true, .origin = request->origin};
    if (path == NULL)
        return NULL;
    if (is_file && !path_resolve(context, path, NULL, &resolved))
        resolved.real = path; /* a loop of links, which the plugin's open reports */
    /* /proc/PID/fd/N can lead to a file that has no name, such as a memfd. */
    const bool is_nameless = access(path, F_OK) == 0 && access(resolved.real, F_OK) != 0;
    if (is_nameless)
        resolved.real = path;
    if (is_file && !is_nameless && !path_is_descriptor(resolved.real)) {
        if (!file_rule_add_literal(context, path, rule, &request->plan->rules))
            return NULL;
        file_rule_protect(context, path, "the protection of a plugin's own file", &request->plan->rules);
    }
    struct plugin_needs *needs = &request->plan->plugin_needs;
    APPEND(context, &needs->paths, resolved.real);
    if (is_file && strcmp(key, "shared") == 0 && needs->shared[request->plan->hooks->plugin_count] == NULL)
        needs->shared[request->plan->hooks->plugin_count] = resolved.real;
    return is_file ? resolved.real : value;
}

static bool read_settings(struct request *request, const char *text, struct plugin *plugin)
{
    const string_list pairs = split(request->context, text, ",");
    size_t used = 0;
    for (size_t i = pairs.count; i-- > 0;) { /* the monitor takes the first match, which is the last given */
        const char *pair = pairs.items[i];
        const size_t length = strcspn(pair, "=");
        if (pair[length] == '\0')
            return FAIL(request->context, &request->origin, "a setting is KEY=VALUE, not '%s'", pair);
        const char *key = copy_text(request->context, pair, length);
        const char *value = check_key(request, key) ? take_value(request, key, pair + length + 1) : NULL;
        if (value == NULL)
            return false;
        pair = format(request->context, "%s=%s", key, value);
        if (strlen(pair) + 2 > sizeof plugin->settings - used)
            return FAIL(request->context, &request->origin, "its settings are too long");
        memcpy(plugin->settings + used, pair, strlen(pair));
        plugin->settings[used + length] = '\0';
        used += strlen(pair) + 1;
    }
    for (size_t i = 0; i < pairs.count; i++)
        if (strncmp(pairs.items[i], "calls=", strlen("calls=")) == 0)
            request->calls = pairs.items[i] + strlen("calls=");
        else if (strncmp(pairs.items[i], "functions=", strlen("functions=")) == 0)
            request->functions = pairs.items[i] + strlen("functions=");
    return true;
}

static bool choose_calls(struct context *context, const struct origin *origin, const char *text,
                         bool chosen[SYSCALL_LIMIT])
{
    const string_list names = split(context, text, " +,");
    for (size_t i = 0; i < names.count; i++)
        if (strcmp(names.items[i], "all") == 0)
            memset(chosen, true, SYSCALL_LIMIT);
        else if (!calls_choose(context, names.items[i], origin, chosen, SYSCALL_LIMIT))
            return false;
    return names.count != 0 || FAIL(context, origin, "no system call is named");
}

static bool add_calls(const struct request *request, struct hooks *hooks)
{
    bool chosen[SYSCALL_LIMIT] = {0};
    if (request->self.before == NULL && request->self.after == NULL)
        return *request->calls == '\0' ||
               FAIL(request->context, &request->origin, "it names calls, and has no hook for them");
    if (*request->calls == '\0')
        return FAIL(request->context, &request->origin, "it needs calls, as in calls=openat+@network");
    if (!choose_calls(request->context, &request->origin, request->calls, chosen))
        return false;
    for (size_t i = 0; i < SYSCALL_LIMIT; i++)
        hooks->calls[i].plugins |= (uint8_t)(chosen[i] << hooks->plugin_count);
    return true;
}

static bool add_functions(const struct request *request, struct hooks *hooks)
{
    const string_list names = split(request->context, request->functions, " +");
    if (names.count != 0 && request->self.function == NULL && request->self.returned == NULL)
        return FAIL(request->context, &request->origin, "it names functions, and has no hook for them");
    for (size_t i = 0; i < names.count; i++) {
        if (hooks->function_count == FUNCTIONS_MAX || strlen(names.items[i]) >= sizeof hooks->functions->name)
            return FAIL(request->context, &request->origin, "at most %d functions, with names of %zu bytes",
                        FUNCTIONS_MAX, sizeof hooks->functions->name - 1);
        struct named_function *function = &hooks->functions[hooks->function_count++];
        *function = (struct named_function){.plugin = (uint8_t)hooks->plugin_count, .index = (uint8_t)i};
        memcpy(function->name, names.items[i], strlen(names.items[i]));
    }
    return true;
}

static bool add_plugin(struct context *context, const char *text, struct plan *plan)
{
    struct hooks *hooks = plan->hooks;
    const char *name = copy_text(context, text, strcspn(text, ","));
    struct request request = {context, .origin.name = format(context, "plugin %s", name), .plan = plan};
    if (hooks->plugin_count == PLUGINS_MAX)
        return FAIL(context, NULL, "at most %d plugins can be loaded", PLUGINS_MAX);
    struct plugin *plugin = &hooks->plugins[hooks->plugin_count];
    if (!find_file(&request, name, &plan->rules) || !read_description(&request) ||
        !read_settings(&request, text + strlen(name), plugin) || !add_calls(&request, hooks) ||
        !add_functions(&request, hooks))
        return false;
    snprintf(plugin->name, sizeof plugin->name, "%s", basename(name));
    plugin->library = (uint32_t)plan->libraries.count;
    APPEND(context, &plan->libraries, request.module);
    plugin->self = request.self;
    hooks->has_libc |= library_has_libc(&request.module);
    hooks->sees_signals |= request.self.event != NULL || request.self.signal != NULL;
    hooks->sees_restarts |= (request.self.flags & LZ_RESTARTS) != 0;
    hooks->uses_files |= library_imports(&request.module, "lz_file_call");
    plan->plugin_needs.has_supervisor |=
        hooks->uses_files || request.self.shared_size != 0 || library_imports(&request.module, "lz_wait");
    hooks->trap_tsc |= request.self.rdtsc != NULL;
    hooks->hide_vdso |= hooks->trap_tsc || (request.self.flags & LZ_VDSO) != 0;
    hooks->plugin_count++;
    return true;
}

bool plugins_plan(struct context *context, const struct options *options, struct plan *plan)
{
    if (options->plugins.count == 0 && !options_trace(options) && !options->rewrite_eager)
        return true;
    plan->hooks = allocate(context, sizeof *plan->hooks);
    plan->hooks->eager = options->rewrite_eager;
    for (size_t i = 0; i < options->plugins.count; i++)
        if (!add_plugin(context, options->plugins.items[i], plan))
            return false;
    return !options_trace(options) || trace_plan(context, options, plan->hooks);
}

void plugins_place(struct hooks *hooks, const module_list *libraries)
{
    for (struct plugin *plugin = hooks->plugins; plugin < hooks->plugins + hooks->plugin_count; plugin++) {
        const struct module *library = &libraries->items[plugin->library];
        const uint32_t flags = plugin->self.flags;
        memcpy(&plugin->self, library->bytes + module_symbol(library, "lz_plugin"),
               description_size(plugin->self.version));
        plugin->self.flags = flags;
        plugin->start = library->base;
        plugin->end = library->base + module_size(library, true);
        if (library_has_libc(library))
            plugin->libc = (const struct lz_libc *)(library->base + module_symbol(library, "lz_libc"));
    }
}
