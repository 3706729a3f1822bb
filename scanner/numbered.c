/* Looks for the bytes of `syscall`, and for the constant that is loaded into %eax before them. */
#include "scanner/numbered.h"

#include "runtime/page.h"
#include "runtime/string.h"
#include "scanner/decode.h"

#define OPCODE_MOV_EAX 0xb8
#define NEARBY 48 /* bytes: room to load six arguments */

uint64_t numbered_next(const struct reader *memory, uint64_t address, uint64_t end)
{
    uint8_t block[PAGE];
    while (address + 1 < end) {
        const size_t size = memory->read(memory, address, block, lesser(sizeof block, end - address));
        if (size < 2)
            break;
        for (size_t i = 0; i + 1 < size; i++)
            if (block[i] == 0x0f && block[i + 1] == 0x05)
                return address + i;
        address += size - 1;
    }
    return 0;
}

static bool loads_number(const struct instruction *instruction, uint32_t *number)
{
    static const uint8_t clear_eax[] = {0x31, 0xc0};
    if (instruction->bytes[0] == OPCODE_MOV_EAX)
        memcpy(number, instruction->bytes + 1, sizeof *number);
    else if (memcmp(instruction->bytes, clear_eax, sizeof clear_eax) == 0)
        *number = 0;
    else
        return false;
    return true;
}

bool numbered_call(const struct reader *memory, uint64_t start, uint64_t address, uint32_t *number)
{
    struct instruction instruction;
    struct instruction before;
    bool known = false;
    if (address < start ||
        !decode_forward(memory, start, address - lesser(NEARBY, address - start), &instruction, &before))
        return false;
    while (instruction.address < address) {
        known = loads_number(&instruction, number) || (known && instruction.kind != INSTRUCTION_SYSCALL);
        if (!decode_at(memory, instruction.address + instruction.length, &instruction))
            return false;
    }
    return known && instruction.address == address && instruction.kind == INSTRUCTION_SYSCALL;
}
