/* .eh_frame is a list of records. An FDE gives the range of one function, in an encoding that its CIE names.
 * Only what x86-64 toolchains write is understood; anything else means that the start is not known. */
#include "scanner/eh_frame.h"

#include "runtime/string.h"
#include "scanner/cursor.h"
#include "scanner/sorted.h"

/* A pointer's encoding: the format in the low half of a byte, what it counts from in the high half. */
#define FORMAT_MASK 0x0f
#define FORMAT_POINTER 0x00
#define FORMAT_U32 0x03
#define FORMAT_U64 0x04
#define FORMAT_S32 0x0b
#define FORMAT_S64 0x0c
#define FROM_ZERO 0x00
#define FROM_FIELD 0x10
#define FROM_TABLE 0x30
#define ENCODING_UNUSABLE 0xff

#define LENGTH_EXTENDED UINT32_MAX
#define LEB128_MAX 10
#define AUGMENTATION_MAX 8
#define CIES_MAX 16 /* linkers merge equal ones, which leaves three or four */

struct parser {
    struct cursor records, cies;
    bool signal_frames; /* which of the two kinds of record it looks at */
    size_t known_count;
    struct {
        uint64_t address;
        uint8_t encoding; /* of its FDEs */
    } known[CIES_MAX];
};

struct index_header {
    uint8_t version, frames_encoding, count_encoding, entry_encoding;
    uint32_t frames, count;
};

static void skip_leb128(struct cursor *cursor)
{
    for (size_t i = 0; i < LEB128_MAX; i++)
        if (!(cursor_number(cursor, 1) & 0x80))
            return;
    cursor->failed = true;
}

static uint64_t read_value(struct cursor *cursor, uint8_t encoding)
{
    switch (encoding & FORMAT_MASK) {
    case FORMAT_U32:
        return cursor_number(cursor, 4);
    case FORMAT_S32:
        return (uint64_t)(int32_t)cursor_number(cursor, 4);
    case FORMAT_POINTER:
    case FORMAT_U64:
    case FORMAT_S64:
        return cursor_number(cursor, 8);
    default:
        cursor->failed = true;
        return 0;
    }
}

/* Each letter after the 'z' announces a field, except 'S', which marks a signal frame. Such an FDE may start
 * one byte before its code, so it gives no instruction boundary, and is kept apart from the others. */
static uint8_t read_augmentation(struct cursor *cursor, const char letters[AUGMENTATION_MAX],
                                 bool signal_frames)
{
    uint8_t encoding = FORMAT_POINTER;

    if ((memchr(letters, 'S', AUGMENTATION_MAX) != NULL) != signal_frames)
        return ENCODING_UNUSABLE;
    if (letters[0] != 'z')
        return letters[0] == '\0' ? encoding : ENCODING_UNUSABLE;
    skip_leb128(cursor); /* the size of the fields */
    for (size_t i = 1; i < AUGMENTATION_MAX && letters[i] != '\0'; i++) {
        if (letters[i] == 'S')
            continue;
        const uint8_t field = (uint8_t)cursor_number(cursor, 1);
        if (letters[i] == 'R')
            encoding = field;
        else if (letters[i] == 'P')
            (void)read_value(cursor, field); /* the personality routine */
        else if (letters[i] != 'L')
            return ENCODING_UNUSABLE;
    }
    return encoding;
}

static uint8_t read_cie(struct cursor *cursor, bool signal_frames)
{
    const uint64_t length = cursor_number(cursor, 4);
    const uint64_t id = cursor_number(cursor, 4);
    const uint64_t version = cursor_number(cursor, 1);
    if (length == 0 || length == LENGTH_EXTENDED || id != 0 || (version != 1 && version != 3))
        return ENCODING_UNUSABLE;

    char letters[AUGMENTATION_MAX] = {0};
    for (size_t i = 0; (letters[i] = (char)cursor_number(cursor, 1)) != '\0'; i++)
        if (i == AUGMENTATION_MAX - 1)
            return ENCODING_UNUSABLE;
    skip_leb128(cursor); /* code alignment */
    skip_leb128(cursor); /* data alignment */
    skip_leb128(cursor); /* the return column: 16, one byte in either version */

    const uint8_t encoding = read_augmentation(cursor, letters, signal_frames);
    return cursor->failed ? ENCODING_UNUSABLE : encoding;
}

static uint8_t encoding_of(struct parser *parser, uint64_t cie)
{
    for (size_t i = 0; i < parser->known_count; i++)
        if (parser->known[i].address == cie)
            return parser->known[i].encoding;
    if (parser->known_count == CIES_MAX)
        return ENCODING_UNUSABLE;

    cursor_init(&parser->cies, parser->records.reader, cie);
    const uint8_t encoding = read_cie(&parser->cies, parser->signal_frames);
    parser->known[parser->known_count].address = cie;
    parser->known[parser->known_count++].encoding = encoding;
    return encoding;
}

/* With the cursor just after a record's length: the start of its function if that holds `address`, or 0. */
static uint64_t start_in_record(struct parser *parser, uint64_t address)
{
    struct cursor *cursor = &parser->records;
    const uint64_t id_field = cursor->position;
    const uint64_t cie_distance = cursor_number(cursor, 4);
    if (cie_distance == 0)
        return 0;

    const uint8_t encoding = encoding_of(parser, id_field - cie_distance);
    const uint8_t origin = encoding & (uint8_t)~FORMAT_MASK;
    if (origin != FROM_ZERO && origin != FROM_FIELD)
        return 0;
    const uint64_t base = origin == FROM_FIELD ? cursor->position : 0;
    const uint64_t start = base + read_value(cursor, encoding);
    const uint64_t size = read_value(cursor, encoding);
    return !cursor->failed && address >= start && address - start < size ? start : 0;
}

static void parser_init(struct parser *parser, const struct reader *memory, uint64_t record,
                        bool signal_frames)
{
    parser->signal_frames = signal_frames;
    cursor_init(&parser->records, memory, record);
    parser->known_count = 0;
}

/* A length of 0 ends the list. No linker writes an extended one. */
static uint64_t read_length(struct cursor *cursor)
{
    const uint64_t length = cursor_number(cursor, 4);
    return length == LENGTH_EXTENDED ? 0 : length;
}

static bool index_is_usable(const struct index_header *header, uint64_t size)
{
    const uint8_t frames_format = header->frames_encoding & FORMAT_MASK;
    return header->version == 1 && (frames_format == FORMAT_S32 || frames_format == FORMAT_U32) &&
           header->count_encoding == FORMAT_U32 && header->entry_encoding == (FROM_TABLE | FORMAT_S32) &&
           sizeof(*header) + header->count * sizeof(struct sorted_entry) <= size;
}

uint64_t eh_frame_search(const struct function_table *table, const struct reader *memory, uint64_t address,
                         bool signal_frames)
{
    struct index_header header;
    struct sorted_entry entry = {0};

    if (!reader_exact(memory, table->address, &header, sizeof(header)) ||
        !index_is_usable(&header, table->size) ||
        !sorted_find(memory, table->address + sizeof(header), header.count,
                     (int64_t)(address - table->address), &entry))
        return 0;

    /* The index has no ends. Without the FDE's, code that has none would pass for part of its neighbour. */
    struct parser parser;
    parser_init(&parser, memory, table->address + (uint64_t)entry.value, signal_frames);
    const uint64_t start = read_length(&parser.records) != 0 ? start_in_record(&parser, address) : 0;
    return start == table->address + (uint64_t)entry.key ? start : 0;
}

uint64_t eh_frame_walk(const struct function_table *table, const struct reader *memory, uint64_t address,
                       bool signal_frames)
{
    struct parser parser;
    struct cursor *cursor = &parser.records;

    parser_init(&parser, memory, table->address, signal_frames);
    while (cursor->position - table->address < table->size) {
        const uint64_t length = read_length(cursor);
        if (length == 0)
            break;
        const uint64_t next = cursor->position + length;
        const uint64_t start = start_in_record(&parser, address);
        if (start != 0)
            return start;
        cursor->position = next;
    }
    return 0;
}
