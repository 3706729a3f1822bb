/* Reads the initial stack, and rewrites it for the program. See startup.h. */
#include "monitor/startup.h"

#include "abi/address_space.h"
#include "gate/call.h"
#include "gate/program.h"
#include "monitor/calls/mdwe.h"
#include "monitor/core/space.h"
#include "monitor/paths/lookup.h"
#include "runtime/format.h"
#include "runtime/string.h"

#include <linux/prctl.h>

static bool read_auxv(struct startup *startup, const Elf64_auxv_t *entry, char **filename)
{
    for (; startup->auxv_count < AUXV_MAX; entry++) {
        startup->auxv[startup->auxv_count++] = *entry;
        if (entry->a_type == AT_SYSINFO_EHDR)
            startup->vdso = entry->a_un.a_val;
        if (entry->a_type == AT_EXECFN)
            *filename = (char *)entry->a_un.a_val;
        if (entry->a_type == AT_NULL)
            return *filename != NULL;
    }
    return false;
}

bool startup_read(struct startup *startup, uint64_t *stack)
{
    static char root[PATH_MAX];
    uint64_t *envp = stack + stack[0] + 2;
    uint64_t *last = envp;
    char *monitor_name = NULL; /* the kernel puts it just after the environment */
    while (last[0] != 0 && last[1] != 0)
        last++;
    if (*last == 0 || !read_auxv(startup, (const Elf64_auxv_t *)(last + 2), &monitor_name))
        return false;
    struct handover handover = {0};
    const char *path = handover_read((char *)*last, monitor_name - 1, &handover);
    if (path == NULL)
        return false;
    if (handover.root_length != 0) {
        path += format(root, sizeof root, "%.*s", (int32_t)handover.root_length, path);
        startup->root = root;
    }
    if (format(startup->filename, sizeof startup->filename, "%s", path) != strlen(path))
        return false;
    startup->fd = handover.fd;
    startup->loader_fd = handover.loader_fd;
    startup->named_by_file = handover.named_by_file != 0;
    startup->random = layout_is_random((uint64_t)monitor_name);
    mdwe_flags = (uint32_t)handover.mdwe;
    startup->saved_signals = handover.signals;
    startup->lineage = handover.lineage;
    startup->filters = (uint64_t)handover.filters;
    startup->filters_size = handover.filters_size;
    startup->filename_address = (uint64_t)path;
    startup->stack = (uint64_t)stack;
    startup->argv = (uint64_t)(stack + 1);
    startup->envp = (uint64_t)envp;
    startup->envp_end = (uint64_t)last;
    startup->strings = stack[1];
    startup->variables = *envp;
    startup->handover = *last;
    *last = 0;
    return true;
}

static uint64_t program_value(const Elf64_auxv_t *entry, const struct startup *startup,
                              const struct loaded *loaded)
{
    switch (entry->a_type) {
    case AT_PHDR:
        return loaded->headers;
    case AT_PHNUM:
        return loaded->header_count;
    case AT_ENTRY:
        return loaded->entry;
    case AT_BASE:
        return loaded->loader_base;
    case AT_EXECFN:
        return startup->filename_address;
    default:
        return entry->a_un.a_val;
    }
}

void startup_name(const struct startup *startup)
{
    char name[NAME_SIZE];
    const int64_t length = startup->named_by_file ? descriptor_name(startup->fd, name) : -1;
    if (length > 0)
        name[undeleted_length(name, length)] = '\0';
    const char *path = length > 0 ? name : startup->filename;
    AS_MONITOR(SYS_prctl, PR_SET_NAME, last_component(path, strlen(path)));
}

bool startup_describe(struct startup *startup, const struct loaded *loaded)
{
    const size_t auxv_size = startup->auxv_count * sizeof *startup->auxv;
    for (size_t i = 0; i < startup->auxv_count; i++)
        startup->auxv[i].a_un.a_val = program_value(&startup->auxv[i], startup, loaded);

    /* This moves the heap, and corrects /proc/PID/auxv, which debuggers read, and environ. A kernel without
     * checkpoint support refuses, and then the heap follows the monitor. */
    const struct prctl_mm_map map = {.start_code = loaded->low,
                                     .end_code = loaded->high,
                                     .start_data = loaded->high,
                                     .end_data = loaded->high,
                                     .start_brk = program_heap.start,
                                     .brk = program_heap.end,
                                     .start_stack = startup->stack,
                                     .arg_start = startup->strings,
                                     .arg_end = startup->variables,
                                     .env_start = startup->variables,
                                     .env_end = startup->handover,
                                     .auxv = (__u64 *)startup->auxv,
                                     .auxv_size = (uint32_t)auxv_size,
                                     .exe_fd = UINT32_MAX};
    if (AS_MONITOR(SYS_prctl, PR_SET_MM, PR_SET_MM_MAP, &map, sizeof map) < 0)
        program_heap.start = program_heap.end = AS_MONITOR(SYS_brk, 0);
    return program_store(startup->envp_end + sizeof(uint64_t), startup->auxv, auxv_size);
}
