/* A small valid ELF file with every kind of function table, for tests to read and to damage. */
#ifndef LZBOX_TESTS_SCANNER_SAMPLE_H
#define LZBOX_TESTS_SCANNER_SAMPLE_H

#include "scanner/function.h"
#include "tests/support/scanner_input.h"

#define SAMPLE_BASE UINT64_C(0x400000)
#define SAMPLE_BSS 0x100
#define SAMPLE_NAMES "\0.eh_frame\0.gopclntab\0.go.module"
#define SAMPLE_INTERPRETER "/lib/ld.so"

/* Two C functions with a gap between them, then two Go functions, each of FUNCTION_SIZE bytes. */
#define FUNCTION_SIZE 16
enum { FIRST_C = 0, GAP = 16, SECOND_C = 32, FIRST_GO = 48, SECOND_GO = 64, CODE_END = 80 };
enum { SEGMENT_LOAD, SEGMENT_INTERP, SEGMENT_NOTE, SEGMENT_INDEX, SEGMENT_COUNT };
enum { SECTION_NAMES = 1, SECTION_FRAMES, SECTION_GO, SECTION_MODULE, SECTION_COUNT };

struct sample_fde {
    uint32_t length, cie;
    int32_t start, size;
};

struct sample {
    Elf64_Ehdr header;
    Elf64_Phdr segments[SEGMENT_COUNT];
    Elf64_Shdr sections[SECTION_COUNT];
    char names[40], interpreter[16];
    struct {
        uint8_t encodings[4];
        uint32_t frames, count;
        int32_t entries[2][2];
    } index;
    struct {
        uint32_t length, id;
        uint8_t cie[20];
        struct sample_fde fdes[2];
        uint32_t end;
    } frames;
    struct {
        uint32_t magic;
        uint8_t sizes[4];
        uint64_t count, files, text, others[4], functions;
        int32_t entries[3][2];
    } go;
    uint64_t module[23];
    uint8_t code[CODE_END];
};

#define OFFSET_OF(field) offsetof(struct sample, field)
#define ADDRESS_OF(field) (SAMPLE_BASE + OFFSET_OF(field))
#define SIZE_OF(field) sizeof(((struct sample *)NULL)->field)

static inline Elf64_Phdr sample_segment(uint32_t type, uint64_t offset, uint64_t size)
{
    return (Elf64_Phdr){type, PF_R | PF_X, offset, SAMPLE_BASE + offset, 0, size, size, 1};
}

static inline Elf64_Shdr sample_section(uint32_t name, uint64_t offset, uint64_t size)
{
    return (Elf64_Shdr){name, SHT_PROGBITS, SHF_ALLOC, SAMPLE_BASE + offset, offset, size, 0, 0, 1, 0};
}

static inline void sample_headers(struct sample *sample)
{
    sample->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = ET_DYN,
        .e_machine = EM_X86_64,
        .e_phoff = OFFSET_OF(segments),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = SEGMENT_COUNT,
        .e_shoff = OFFSET_OF(sections),
        .e_shentsize = sizeof(Elf64_Shdr),
        .e_shnum = SECTION_COUNT,
        .e_shstrndx = SECTION_NAMES,
    };
    sample->segments[SEGMENT_LOAD] = sample_segment(PT_LOAD, 0, sizeof(*sample));
    sample->segments[SEGMENT_LOAD].p_memsz += SAMPLE_BSS;
    sample->segments[SEGMENT_INTERP] =
        sample_segment(PT_INTERP, OFFSET_OF(interpreter), sizeof(SAMPLE_INTERPRETER));
    sample->segments[SEGMENT_NOTE] = sample_segment(PT_NOTE, 0, 100);
    sample->segments[SEGMENT_INDEX] = sample_segment(PT_GNU_EH_FRAME, OFFSET_OF(index), SIZE_OF(index));
    sample->sections[SECTION_NAMES] = sample_section(0, OFFSET_OF(names), SIZE_OF(names));
    sample->sections[SECTION_FRAMES] = sample_section(1, OFFSET_OF(frames), SIZE_OF(frames));
    sample->sections[SECTION_GO] = sample_section(11, OFFSET_OF(go), SIZE_OF(go));
    sample->sections[SECTION_MODULE] = sample_section(22, OFFSET_OF(module), SIZE_OF(module));
    memcpy(sample->names, SAMPLE_NAMES, sizeof(SAMPLE_NAMES));
    memcpy(sample->interpreter, SAMPLE_INTERPRETER, sizeof(SAMPLE_INTERPRETER));
}

static inline void sample_unwind_tables(struct sample *sample)
{
    static const uint8_t encodings[] = {1, 0x1b, 0x03, 0x3b};
    static const uint8_t cie[] = {1, 'z', 'P', 'L', 'R', 0, 1, 0x78, 16, 7, 0x9b, 1, 2, 3, 4, 0x1b, 0x1b};

    memcpy(sample->index.encodings, encodings, sizeof(encodings));
    sample->index.count = 2;
    sample->frames.length = sizeof(sample->frames.id) + sizeof(sample->frames.cie);
    memcpy(sample->frames.cie, cie, sizeof(cie));
    for (size_t i = 0; i < 2; i++) {
        const size_t fde = OFFSET_OF(frames.fdes) + i * sizeof(struct sample_fde);
        const size_t code = OFFSET_OF(code) + i * SECOND_C;
        sample->frames.fdes[i] = (struct sample_fde){12, (uint32_t)(fde + 4 - OFFSET_OF(frames)),
                                                     (int32_t)(code - fde - 8), FUNCTION_SIZE};
        sample->index.entries[i][0] = (int32_t)(code - OFFSET_OF(index));
        sample->index.entries[i][1] = (int32_t)(fde - OFFSET_OF(index));
    }
}

static inline void sample_go_table(struct sample *sample)
{
    sample->go.magic = 0xfffffff1;
    sample->go.sizes[2] = 1;
    sample->go.sizes[3] = 8;
    sample->go.count = 2;
    sample->go.functions = OFFSET_OF(go.entries) - OFFSET_OF(go);
    for (int32_t i = 0; i < 3; i++)
        sample->go.entries[i][0] = i * FUNCTION_SIZE;
    sample->module[0] = ADDRESS_OF(go);
    sample->module[22] = ADDRESS_OF(code) + FIRST_GO;
}

static inline void sample_init(struct sample *sample)
{
    memset(sample, 0, sizeof(*sample));
    sample_headers(sample);
    sample_unwind_tables(sample);
    sample_go_table(sample);
    memset(sample->code, 0x90, sizeof(sample->code));
}

/* Lays fuzzer input over the sample, so that the search starts from a valid file. */
static inline void sample_damage(struct sample *sample, const uint8_t *input, size_t size)
{
    for (size_t i = 0; i + 3 <= size; i += 3)
        ((uint8_t *)sample)[(size_t)(input[i] | input[i + 1] << 8) % sizeof(*sample)] = input[i + 2];
}

#endif
