#include "cli/launch/domains.h"

#include "abi/plugin_libc.h"
#include "cli/launch/domain_secret.h"
#include "cli/profile/path.h"
#include "include/lzbox/domain.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>

#define PKRU_NO_ACCESS UINT32_C(0x55555555)
#define TICKS_IN_LIMIT 4

struct builder {
    struct context *context;
    const struct profile *profile;
    struct variables *variables;
    struct rules *rules;
    struct domain domains[DOMAINS_MAX]; /* with addresses as offsets into each library */
    uint32_t count;
    uint64_t tick;
    text_buffer secrets[DOMAINS_MAX], names;
    LIST_OF(struct domain_entry) entries;
};

static const char *path_of(const struct builder *builder, const struct entry *entry)
{
    struct expansion expansion;
    if (!variables_expand(builder->context, builder->variables, entry->text, &entry->origin, EXPAND_TILDE,
                          &expansion))
        return NULL;
    return path_absolute(builder->context, &entry->origin, expansion.folder, expansion.text);
}

static bool is_exported_function(const struct module *module, const Elf64_Sym *symbol)
{
    const Elf64_Phdr *segment = module_segment_at(module, symbol->st_value, 1);
    return ELF64_ST_TYPE(symbol->st_info) == STT_FUNC && ELF64_ST_BIND(symbol->st_info) != STB_LOCAL &&
           symbol->st_shndx != SHN_UNDEF && segment != NULL && (segment->p_flags & PF_X) != 0;
}

static bool add_entry(struct builder *builder, const struct origin *origin, const char *name, uint64_t offset,
                      uint64_t way_in)
{
    uint64_t tag = 0;
    if (builder->entries.count == DOMAIN_ENTRIES_MAX || strlen(name) >= DOMAIN_FUNCTION_SIZE)
        return FAIL(builder->context, origin, "the domain exports too many functions, or too long a name");
    if (getrandom(&tag, sizeof tag, 0) != sizeof tag)
        return FAIL(builder->context, origin, "cannot draw a random handle");
    const uint64_t handle = (tag >> 18 | UINT64_C(1) << 46) * DOMAIN_ENTRIES_MAX + builder->entries.count;
    APPEND(builder->context, &builder->entries,
           (struct domain_entry){handle, offset, .domain = (uint16_t)builder->count,
                                 .name = (uint32_t)builder->names.count,
                                 .via = way_in != 0 ? (int32_t)(way_in - offset) : 0});
    append_text(builder->context, &builder->names, name, strlen(name) + 1);
    return true;
}

static bool add_entries(struct builder *builder, const struct entry *library, const struct module *module)
{
    const size_t before = builder->entries.count;
    const uint64_t way_in = library_has_libc(module) ? module_symbol(module, LIBC_DOMAIN_ENTER) : 0;
    if (library_has_libc(module) && way_in == 0)
        return FAIL(builder->context, &library->origin,
                    "the domain '%s' was built by the lzbox-cc of another version", library->name);
    Elf64_Sym symbol;
    const char *name = NULL;
    for (uint64_t i = 1; (name = module_symbol_at(module, i, &symbol)) != NULL; i++) {
        const bool is_of_libc = way_in != 0 && (strcmp(name, "_init") == 0 || strcmp(name, "_fini") == 0);
        if (is_exported_function(module, &symbol) && !is_of_libc &&
            !add_entry(builder, &library->origin, name, symbol.st_value, way_in))
            return false;
    }
    return builder->entries.count > before ||
           FAIL(builder->context, &library->origin, "the domain '%s' exports no function", library->name);
}

/* The monitor writes there, so it must be the library's own data. */
static bool find_self(struct builder *builder, const struct entry *library, const struct module *module,
                      struct domain *domain)
{
    domain->self = module_symbol(module, "lz_domain_self");
    const Elf64_Phdr *segment = module_segment_at(module, domain->self, sizeof(struct lz_domain_self));
    return domain->self == 0 || (segment != NULL && (segment->p_flags & PF_W) != 0) ||
           FAIL(builder->context, &library->origin, "lz_domain_self is not the variable of domain_library.h");
}

/* A domain's secrets are the entries that follow its library's. */
static bool add_secrets(struct builder *builder, const struct entry *library)
{
    const struct entry *end = builder->profile->entries.items + builder->profile->entries.count;
    secret_list files = {0};
    for (const struct entry *entry = library + 1; entry < end && entry->kind == ENTRY_SECRET; entry++) {
        const char *path = path_of(builder, entry);
        if (path == NULL)
            return false;
        APPEND(builder->context, &files, (struct secret_file){entry->name, path, entry->origin});
    }
    return secrets_load(builder->context, &files, builder->rules, &builder->secrets[builder->count - 1]);
}

static bool add_domain(struct builder *builder, const struct entry *library, module_list *libraries)
{
    static const char *const no_imports[] = {NULL};
    struct context *context = builder->context;
    if (builder->count == DOMAINS_MAX)
        return FAIL(context, &library->origin, "too many domains: there is room for %d", DOMAINS_MAX);
    if (library->name[0] == '\0' || strlen(library->name) >= DOMAIN_NAME_SIZE)
        return FAIL(context, &library->origin, "a domain's name has 1 to %d bytes", DOMAIN_NAME_SIZE - 1);
    const char *path = path_of(builder, library);
    struct module module;
    if (path == NULL ||
        !library_load(context, &library->origin, "domain", path, no_imports, builder->rules, &module))
        return false;
    APPEND(context, libraries, module);
    struct domain *domain = &builder->domains[builder->count++];
    memcpy(domain->name, library->name, strlen(library->name));
    domain->end = module_size(&module, true);
    domain->heap_size = page_up(library->domain->heap_size);
    return find_self(builder, library, &module, domain) && add_entries(builder, library, &module) &&
           add_secrets(builder, library);
}

static bool is_replaced(const struct profile *profile, size_t index)
{
    const struct entry *entries = profile->entries.items;
    for (size_t i = index + 1; i < profile->entries.count; i++)
        if (entries[i].kind == ENTRY_DOMAIN && strcmp(entries[i].name, entries[index].name) == 0)
            return true;
    return false;
}

static uint32_t key_bits(uint32_t key, uint32_t bits)
{
    return bits << 2 * key;
}

/* Gives each domain its PKRU, and its time limit in ticks. The exchange areas get the keys after the domains'
 * own. */
static void share_out(struct builder *builder, struct domains *domains)
{
    uint32_t key = domain_key(builder->count);
    domains->pkru_change = domains->confined != 0 ? key_bits(KEY_COMMON, PKEY_DISABLE_WRITE) : 0;
    for (uint32_t i = 0; i < builder->count; i++) {
        const struct domain_profile *profile = domains->each[i].profile;
        if (profile->confined) {
            builder->domains[i].exchange_key = ++key;
            domains->pkru_change |= key_bits(key, PKEY_DISABLE_ACCESS);
        }
        if (profile->time_limit != 0 &&
            (builder->tick == 0 || profile->time_limit / TICKS_IN_LIMIT < builder->tick))
            builder->tick = profile->time_limit / TICKS_IN_LIMIT;
    }
    for (uint32_t i = 0; i < builder->count; i++) {
        struct domain *domain = &builder->domains[i];
        const uint64_t limit = domains->each[i].profile->time_limit;
        domain->ticks = limit != 0 ? (uint32_t)((limit + builder->tick - 1) / builder->tick) : 0;
        domain->pkru = domain_pkru(i + 1) ^ domains->pkru_change;
        if (domain->exchange_key != 0)
            domain->pkru = PKRU_NO_ACCESS ^ key_bits(KEY_COMMON, PKEY_DISABLE_ACCESS | PKEY_DISABLE_WRITE) ^
                           key_bits(domain_key(i + 1), PKEY_DISABLE_ACCESS) ^
                           key_bits(domain->exchange_key, PKEY_DISABLE_ACCESS);
    }
}

static void pad_to_page(struct context *context, text_buffer *buffer)
{
    static const char zeros[PAGE];
    append_text(context, buffer, zeros, page_up(buffer->count) - buffer->count);
}

static void write_table(struct builder *builder, text_buffer *table)
{
    struct context *context = builder->context;
    const struct domain_table head = {
        .count = builder->count, .entry_count = (uint32_t)builder->entries.count, .tick = builder->tick};
    const size_t entries_size = builder->entries.count * sizeof *builder->entries.items;
    for (size_t i = 0; i < builder->entries.count; i++) {
        struct domain_entry *entry = &builder->entries.items[i];
        entry->name += (uint32_t)(sizeof head + entries_size);
        entry->pkru = builder->domains[entry->domain - 1].pkru;
        entry->timed = builder->domains[entry->domain - 1].ticks != 0;
    }
    append_text(context, table, (const char *)&head, sizeof head);
    append_text(context, table, (const char *)builder->entries.items, entries_size);
    append_text(context, table, builder->names.items, builder->names.count);
    pad_to_page(context, table);
    for (size_t i = 0; i < builder->count; i++) {
        builder->domains[i].secrets = table->count;
        builder->domains[i].secrets_size = page_up(builder->secrets[i].count);
        append_text(context, table, builder->secrets[i].items, builder->secrets[i].count);
        pad_to_page(context, table);
    }
    memcpy(table->items + offsetof(struct domain_table, domains), builder->domains, sizeof builder->domains);
}

bool domains_load(struct context *context, const struct profile *profile, struct variables *variables,
                  struct rules *rules, module_list *libraries, struct domains *domains)
{
    struct builder builder = {.context = context, .profile = profile, .variables = variables, .rules = rules};
    *domains = (struct domains){.first_library = libraries->count};
    for (size_t i = 0; i < profile->entries.count; i++) {
        const struct entry *entry = &profile->entries.items[i];
        if (entry->kind != ENTRY_DOMAIN)
            continue;
        /* To let the later one hold would drop the rules that deny the earlier one's secrets. */
        if (is_replaced(profile, i))
            return FAIL(context, &entry->origin, "the domain '%s' is defined again later", entry->name);
        if (!add_domain(&builder, entry, libraries))
            return false;
        domains->each[domains->count++] = (struct planned_domain){.name = entry->name, entry->domain};
        domains->confined += entry->domain->confined;
        domains->has_libc |= library_has_libc(&libraries->items[libraries->count - 1]);
        if (domains->count + domains->confined > DOMAINS_MAX)
            return FAIL(context, &entry->origin,
                        "too many domains: there is room for %d, and a confined one counts twice",
                        DOMAINS_MAX);
    }
    share_out(&builder, domains);
    if (builder.count > 0)
        write_table(&builder, &domains->table);
    return true;
}

void domains_place(const struct domains *domains, const module_list *libraries, void *to)
{
    struct domain_table *table = memcpy(to, domains->table.items, domains->table.count);
    for (uint32_t i = 0; i < table->count; i++) {
        struct domain *domain = &table->domains[i];
        domain->start = libraries->items[domains->first_library + i].base;
        domain->end += domain->start;
        domain->self += domain->self != 0 ? domain->start : 0;
    }
    for (uint32_t i = 0; i < table->entry_count; i++)
        table->entries[i].address += table->domains[table->entries[i].domain - 1].start;
}
