#include "cli/launch/vectors.h"

#include "scanner/decode.h"

uint64_t vectors_first_use(const struct module *module)
{
    for (size_t i = 0; i < module_header(module)->e_phnum; i++) {
        const Elf64_Phdr *segment = &module_segments(module)[i];
        const uint8_t *code = module->file + segment->p_offset;
        if (segment->p_type != PT_LOAD || (segment->p_flags & PF_X) == 0)
            continue;
        for (uint64_t at = 0; at < segment->p_filesz;) {
            size_t length = 1;
            /* Zeros fill the gaps between sections, and no compiler starts an instruction with two. */
            const bool is_gap = code[at] == 0 && (at + 1 == segment->p_filesz || code[at + 1] == 0);
            if (is_gap)
                while (at + length < segment->p_filesz && code[at + length] == 0)
                    length++;
            else if (decode_uses_vectors(code + at, segment->p_filesz - at, &length))
                return segment->p_vaddr + at;
            at += length;
        }
    }
    return 0;
}
