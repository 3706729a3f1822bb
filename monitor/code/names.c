/* Keeps the names of code files, and rewrites the lines of /proc/PID/maps with them. See names.h. */
#include "monitor/code/names.h"

#include "gate/call.h"
#include "monitor/code/region.h"
#include "runtime/format.h"
#include "runtime/page.h"
#include "runtime/string.h"

#define NAME_COLUMN 73
#define LINE_SIZE (NAME_SIZE + 128)

/* Records, one after another. Guarded by code_lock. */
static uint64_t records[16384];
static size_t records_used;

/* The fields of a line, as proc(5) gives them. */
struct line {
    uint64_t start, end, offset, major, minor, inode;
    char mode[5];
    char path[NAME_SIZE];
};

struct output {
    int32_t fd;
    bool failed;
    struct line last; /* not yet written, since the next may continue it; empty if `end` is 0 */
    size_t length;
    char text[2 * LINE_SIZE];
};

static size_t words_for(const char *path)
{
    return (sizeof(struct code_name) + strlen(path)) / sizeof *records + 1;
}

const struct code_name *names_keep(const struct code_file *file)
{
    if (file->name_length < 0 || memchr(file->name, '\n', file->name_length) != NULL)
        return NULL;
    struct code_name *name = (struct code_name *)records;
    for (size_t at = 0; at < records_used;
         at += words_for(name->path), name = (struct code_name *)&records[at])
        if (name->inode == file->status.st_ino && strcmp(name->path, file->name) == 0)
            return name;
    if (records_used + words_for(file->name) > COUNT_OF(records))
        return NULL;
    records_used += words_for(file->name);
    name->device = file->status.st_dev;
    name->inode = file->status.st_ino;
    memcpy(name->path, file->name, file->name_length + 1);
    return name;
}

static void flush(struct output *output)
{
    output->failed |=
        AS_MONITOR(SYS_write, output->fd, output->text, output->length) != (int64_t)output->length;
    output->length = 0;
}

static void put_hex(struct output *output, uint64_t value, size_t digits, const char *after)
{
    char text[sizeof "ffffffffffffffff"];
    const size_t length = format(text, sizeof text, "%lx", value);
    output->length += format(output->text + output->length, LINE_SIZE, "%.*s%s%s",
                             (int32_t)(digits - lesser(digits, length)), "00000000", text, after);
}

static void put_last(struct output *output)
{
    const struct line *line = &output->last;
    if (output->length > LINE_SIZE)
        flush(output);
    const size_t begun = output->length;
    put_hex(output, line->start, 8, "-");
    put_hex(output, line->end, 8, " ");
    output->length += format(output->text + output->length, LINE_SIZE, "%s ", line->mode);
    put_hex(output, line->offset, 8, " ");
    put_hex(output, line->major, 2, ":");
    put_hex(output, line->minor, 2, " ");
    output->length += format(output->text + output->length, LINE_SIZE, "%lu ", line->inode);
    while (line->path[0] != '\0' && output->length < begun + NAME_COLUMN)
        output->text[output->length++] = ' ';
    output->length += format(output->text + output->length, NAME_SIZE + 1, "%s\n", line->path);
}

/* The parts of a file's code that patches have split apart become one line again. */
static void add(struct output *output, const struct line *line, const struct region *part)
{
    struct line *last = &output->last;
    const struct code_name *name = line->inode == 0 ? part->name : NULL;
    const uint64_t inode = name != NULL ? name->inode : line->inode;
    const uint64_t offset = name != NULL ? part->start - part->origin
                                         : line->offset + (inode != 0 ? part->start - line->start : 0);
    if (last->end == part->start && strcmp(last->mode, line->mode) == 0 && last->inode == inode &&
        (part->start > line->start || part->name != NULL) &&
        (inode == 0 || last->offset + (last->end - last->start) == offset)) {
        last->end = part->end;
        return;
    }
    if (last->end != 0)
        put_last(output);
    /* The kernel's line for the same file has followed renames, and has its own idea of the device. */
    if (name == NULL || last->inode != inode) {
        last->major = name != NULL ? name->device >> 8 & 0xfff : line->major;
        last->minor =
            name != NULL ? (name->device & 0xff) | (name->device >> 12 & ~UINT64_C(0xff)) : line->minor;
        format(last->path, sizeof last->path, "%s", name != NULL ? name->path : line->path);
    }
    last->start = part->start;
    last->end = part->end;
    last->offset = offset;
    last->inode = inode;
    memcpy(last->mode, line->mode, sizeof last->mode);
}

/* Reads a number and steps over the one character after it. Passes a NULL on. */
static const char *field(const char *text, uint32_t base, uint64_t *value)
{
    text = text != NULL ? parse_number(text, base, value) : NULL;
    return text != NULL && *text != '\0' ? text + 1 : NULL;
}

/* The text is untrusted, since another thread may have replaced the descriptor before it was pinned. */
static bool add_text(struct output *output, const char *text)
{
    struct line line;
    text = field(field(text, 16, &line.start), 16, &line.end);
    if (text == NULL || strlen(text) < sizeof line.mode)
        return false;
    format(line.mode, sizeof line.mode, "%s", text);
    text = field(field(text + sizeof line.mode, 16, &line.offset), 16, &line.major);
    text = field(field(text, 16, &line.minor), 10, &line.inode);
    while (text != NULL && *text == ' ')
        text++;
    if (text == NULL || format(line.path, sizeof line.path, "%s", text) != strlen(text))
        return false;
    lock(&code_lock);
    FOR_REGIONS (part, line.start, line.end)
        add(output, &line, &part);
    unlock(&code_lock);
    return true;
}

bool names_fill_in(int32_t from, int32_t to)
{
    struct output output = {.fd = to};
    char text[2 * LINE_SIZE];
    size_t length = 0;
    int64_t count = 0;
    while (!output.failed && (count = AS_MONITOR(SYS_read, from, text + length, sizeof text - length)) > 0) {
        char *line = text;
        length += count;
        for (char *end; (end = memchr(line, '\n', text + length - line)) != NULL; line = end + 1) {
            *end = '\0';
            output.failed |= !add_text(&output, line);
        }
        length -= line - text;
        memmove(text, line, length);
    }
    put_last(&output);
    flush(&output);
    return !output.failed && count == 0 && length == 0;
}
