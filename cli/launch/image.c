/* Lays out, links and seals the monitor's image. See image.h. */
#include "cli/launch/image.h"

#include "abi/address_space.h"
#include "cli/launch/filter.h"
#include "cli/launch/image_file.h"
#include "cli/launch/link.h"
#include "cli/launch/plugins.h"
#include "scanner/banned.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/random.h>
#include <unistd.h>

#define FILTER_ROOM (2 * PAGE)

extern const uint8_t embedded_monitor[], embedded_zydis[];

/* The buffer is the file. Its first page holds the headers, and the rest is loaded from `base` on. */
struct image {
    uint8_t *file;
    uint64_t base, size;
    uint64_t data;             /* where the filter and the policy start */
    uint64_t hooks, libraries; /* where those start */
    uint32_t secret;           /* of the seccomp backend, or 0 */
    struct module zydis, monitor;
    struct settings *settings; /* within `file` */
};

static void add_segment(struct settings *into, uint64_t start, uint64_t end, uint32_t protection)
{
    struct segment *next = &into->segments[into->segment_count];
    if (into->segment_count > 0 && next[-1].protection == protection) {
        next[-1].end = end;
        return;
    }
    if (into->segment_count == IMAGE_SEGMENTS)
        return;
    if (into->segment_count > 0)
        next[-1].end = start;
    *next = (struct segment){start, end, protection};
    into->segment_count++;
}

/* Below the offset `variables`, only relocation and the command write. */
static void add_segments(struct settings *into, const struct module *module, uint64_t variables)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        const uint64_t start = module->base + segment->p_vaddr;
        const bool writable = (segment->p_flags & PF_W) != 0 && segment->p_vaddr >= variables;
        const uint32_t protection =
            PROT_READ | (segment->p_flags & PF_X ? PROT_EXEC : 0) | (writable ? PROT_WRITE : 0);
        if (segment->p_type == PT_LOAD)
            add_segment(into, page_down(start), page_up(start + segment->p_memsz), protection);
    }
}

static void write_headers(const struct image *image)
{
    const struct settings *layout = image->settings;
    Elf64_Ehdr *header = (Elf64_Ehdr *)image->file;
    Elf64_Phdr *segments = (Elf64_Phdr *)(header + 1);
    *header = *module_header(&image->monitor);
    header->e_type = ET_EXEC;
    header->e_entry += image->monitor.base;
    header->e_phoff = sizeof *header;
    header->e_phnum = (uint16_t)(layout->segment_count + 1);
    header->e_shoff = header->e_shnum = header->e_shstrndx = 0;
    for (size_t i = 0; i < layout->segment_count; i++) {
        const struct segment *part = &layout->segments[i];
        const uint64_t offset = PAGE + part->start - image->base;
        segments[i] = (Elf64_Phdr){
            .p_type = PT_LOAD,
            .p_flags =
                PF_R | (part->protection & PROT_WRITE ? PF_W : 0) | (part->protection & PROT_EXEC ? PF_X : 0),
            .p_offset = offset,
            .p_vaddr = part->start,
            .p_filesz = lesser(part->end - part->start, image->size - offset),
            .p_memsz = part->end - part->start,
            .p_align = PAGE,
        };
    }
    segments[layout->segment_count] = (Elf64_Phdr){.p_type = PT_GNU_STACK, .p_flags = PF_R | PF_W};
}

/* The build has made sure that every WRPKRU in there is meant as one. The checks after them still pass. */
static void blank_key_instructions(const struct module *monitor)
{
    static const uint8_t nop[] = {0x0f, 0x1f, 0x00};
    for (size_t i = 0; i < module_header(monitor)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(monitor)[i];
        uint8_t *code = monitor->bytes + segment->p_vaddr;
        struct banned_hit hit;
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        for (size_t from = 0; banned_find(code, segment->p_filesz, from, false, &hit); from = hit.opcode + 1)
            if (hit.kind == BANNED_WRPKRU)
                memcpy(code + hit.opcode, nop, sizeof nop);
    }
}

/* An empty page follows each, so that no instruction runs on from one into the next. Returns their end. */
static uint64_t place_libraries(uint64_t address, const module_list *libraries)
{
    for (size_t i = 0; i < libraries->count; i++) {
        libraries->items[i].base = address;
        address += module_size(&libraries->items[i], true) + PAGE;
    }
    return address;
}

static const char *link_libraries(const struct image *image, const module_list *libraries)
{
    for (size_t i = 0; i < libraries->count; i++) {
        struct module *library = &libraries->items[i];
        const uint64_t end = library->base + module_size(library, true);
        library->bytes = image->file + PAGE + (library->base - image->base);
        const char *missing = module_link(library, &image->monitor);
        if (missing != NULL)
            return missing;
        add_segments(image->settings, library, 0);
        add_segment(image->settings, end, end + PAGE, PROT_NONE);
    }
    return NULL;
}

/* Gives each part its address, from `base` on. */
static void place_parts(struct image *image, const struct launch_request *request)
{
    image->data = image->base + (request->gadgets ? GADGETS_SIZE : 0);
    image->hooks = image->data + FILTER_ROOM + page_up(request->profile.size) + page_up(request->guards.size);
    image->libraries = image->hooks + (request->hooks != NULL ? page_up(sizeof *request->hooks) : 0);
    image->libraries += request->domains.table.count;
    image->zydis = (struct module){.file = embedded_zydis,
                                   .base = place_libraries(image->libraries, &request->libraries),
                                   .only_writable = true};
    image->monitor = (struct module){.file = embedded_monitor,
                                     .base = image->zydis.base + module_size(&image->zydis, true),
                                     .only_writable = request->keys}; /* else its code is changed */
    image->size = PAGE + image->monitor.base - image->base + module_size(&image->monitor, false);
}

/* For `data`, all of the monitor and of each library counts as writable, which errs on the safe side. */
struct image_needs image_needs(const struct launch_request *request)
{
    struct image image = {0};
    place_parts(&image, request);
    const uint64_t monitor = module_size(&image.monitor, true);
    return (struct image_needs){.file = image.size,
                                .data = image.data + (image.zydis.base - image.libraries) + monitor,
                                .address_space = image.monitor.base + monitor};
}

static bool lay_out(struct image *image, const struct launch_request *request)
{
    uint64_t random[2] = {0};
    if (getrandom(random, sizeof random, 0) != sizeof random)
        return false;
    if (!layout_is_random(getauxval(AT_EXECFN)))
        random[0] = 0;
    /* The filter can test only a range that crosses no multiple of 4 GiB. */
    image->base = IMAGE_LOW + random[0] % IMAGE_RANGE / (2 * GADGETS_SIZE) * (2 * GADGETS_SIZE);
    image->secret = request->gadgets ? (uint32_t)(random[1] % UINT32_MAX) + 1 : 0;
    place_parts(image, request);
    image->file = calloc(1, image->size);
    if (image->file == NULL)
        return false;
    image->zydis.bytes = image->file + PAGE + (image->zydis.base - image->base);
    image->monitor.bytes = image->file + PAGE + (image->monitor.base - image->base);
    image->settings = (struct settings *)(image->monitor.bytes + module_symbol(&image->monitor, "settings"));
    return true;
}

static const struct policy *place_policy(const struct image *image, uint64_t offset, struct compiled compiled)
{
    memcpy(image->file + PAGE + (image->data - image->base) + FILTER_ROOM + offset, compiled.policy,
           compiled.size);
    return (const struct policy *)(image->data + FILTER_ROOM + offset);
}

/* The table of domains lies just below the libraries. */
static const struct domain_table *place_domains(const struct image *image,
                                                const struct launch_request *request)
{
    const uint64_t address = image->libraries - request->domains.table.count;
    if (address == image->libraries)
        return NULL;
    domains_place(&request->domains, &request->libraries, image->file + PAGE + (address - image->base));
    return (const struct domain_table *)address;
}

static const struct hooks *place_hooks(const struct image *image, const struct launch_request *request)
{
    struct hooks *hooks =
        memcpy(image->file + PAGE + (image->hooks - image->base), request->hooks, sizeof *hooks);
    plugins_place(hooks, &request->libraries);
    return (const struct hooks *)image->hooks;
}

/* Returns the step that failed, or NULL. */
static const char *fill(const struct image *image, const struct launch_request *request,
                        const struct machine *found, const struct settings *wanted)
{
    const struct module *monitor = &image->monitor;
    const char *missing = module_link(&image->zydis, monitor);
    if (missing != NULL || (missing = module_link(monitor, &image->zydis)) != NULL)
        return missing;
    if (!found->keys)
        blank_key_instructions(monitor);
    struct machine *facts = memcpy(monitor->bytes + module_symbol(monitor, "machine"), found, sizeof *found);
    uint8_t *data = image->file + PAGE + (image->data - image->base);

    struct settings *filled = image->settings;
    *filled = *wanted;
    uint64_t start = monitor->base + module_symbol(monitor, "guarded_start");
    uint64_t end = monitor->base + module_symbol(monitor, "guarded_end");
    if (request->gadgets) {
        facts->gadgets = start = image->base;
        facts->secret = image->secret;
        end = image->data;
        memset(image->file + PAGE, GADGET_FILLER, GADGETS_SIZE);
        add_segment(filled, start, end, PROT_READ | PROT_WRITE | PROT_EXEC);
    }
    filled->enforced = filled->requested = place_policy(image, 0, request->profile);
    if (request->guards.policy != NULL)
        filled->enforced = place_policy(image, page_up(request->profile.size), request->guards);
    filled->domains = place_domains(image, request);
    filled->outer_filter = prctl(PR_GET_SECCOMP) == SECCOMP_MODE_FILTER;
    filled->exempt_start = start;
    filled->exempt_end = end;
    filter_mark_gated(request, filled->gated);
    filled->filter = image->data;
    filled->filter_length =
        filter_compile((struct sock_filter *)data, FILTER_ROOM / sizeof(struct sock_filter), request, start,
                       end, image->secret);
    add_segment(filled, image->data, image->libraries, PROT_READ);
    if ((missing = link_libraries(image, &request->libraries)) != NULL)
        return missing;
    if (request->hooks != NULL)
        filled->hooks = place_hooks(image, request);
    add_segments(filled, &image->zydis, UINT64_MAX);
    add_segments(filled, monitor, module_header(monitor)->e_entry); /* see monitor/image.ld */
    if (filled->segment_count == IMAGE_SEGMENTS)
        return "there are too many plugins and domains";
    write_headers(image);
    return filled->filter_length == 0 ? "the seccomp filter" : NULL;
}

static bool write_at(int fd, const uint8_t *bytes, uint64_t start, uint64_t end)
{
    for (ssize_t count = 0; start < end; start += count, bytes += count)
        if ((count = pwrite(fd, bytes, end - start, (off_t)start)) <= 0)
            return false;
    return true;
}

/* Segments that linking does not change are most of the image, and go to the file without a stop in the
 * buffer. The table of relocations has done its work, and is left as a hole. */
static bool write_module(int fd, const struct image *image, const struct module *module)
{
    const uint64_t origin = module->bytes - image->file;
    uint64_t table = 0;
    uint64_t table_size = 0;
    module_dynamic(module, DT_RELA, &table);
    module_dynamic(module, DT_RELASZ, &table_size);
    bool written = true;
    for (size_t i = 0; i < module_header(module)->e_phnum && written; i++) {
        const Elf64_Phdr *part = &module_segments(module)[i];
        const uint8_t *bytes = module->only_writable && (part->p_flags & PF_W) == 0
                                   ? module->file + part->p_offset
                                   : module->bytes + part->p_vaddr;
        const uint64_t start = part->p_vaddr;
        const uint64_t end = start + part->p_filesz;
        const uint64_t resume = lesser(greater(start, table + table_size), end);
        if (part->p_type == PT_LOAD)
            written = write_at(fd, bytes, origin + start, origin + lesser(table, end)) &&
                      write_at(fd, bytes + (resume - start), origin + resume, origin + end);
    }
    return written;
}

static bool write_image(int fd, const struct image *image)
{
    return ftruncate(fd, (off_t)image->size) == 0 &&
           write_at(fd, image->file, 0, image->zydis.bytes - image->file) &&
           write_module(fd, image, &image->zydis) && write_module(fd, image, &image->monitor);
}

static int seal(const struct image *image, int fd, const char *description)
{
    return fd >= 0 && write_image(fd, image) && image_file_describe(fd, description) &&
                   fcntl(fd, F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) == 0
               ? fd
               : -1;
}

int image_make(const struct launch_request *request, const struct machine *found,
               const struct settings *wanted, const char **failed)
{
    struct image image;
    *failed = "memory";
    if (!lay_out(&image, request))
        return -1;
    errno = 0;
    *failed = fill(&image, request, found, wanted);
    const int fd = *failed == NULL ? seal(&image, request->image >= 0 ? request->image : image_file_create(),
                                          request->description)
                                   : -1;
    if (*failed == NULL)
        *failed = "memfd";
    free(image.file);
    return fd;
}
