/* Encodes one instruction anew, so that it holds no banned sequence and does not depend on its address.
 * Private to the scanner. */
#ifndef LZBOX_SCANNER_RECODE_H
#define LZBOX_SCANNER_RECODE_H

#include "scanner/decode.h"

#include <Zydis/Decoder.h>

struct decoded {
    uint64_t address;
    const uint8_t *bytes;
    ZydisDecodedInstruction instruction;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
};

/* Before the bytes run, `pointer` must hold `displacement` plus the register `base`, and `value` must hold
 * `immediate`. Afterwards `value` is to be copied to `result`. Any register may be NO_REGISTER. */
struct recoded {
    uint8_t bytes[INSTRUCTION_MAX];
    size_t length;
    uint8_t pointer, base, value, result;
    uint64_t displacement, immediate;
};

bool recode(const struct decoded *decoded, struct recoded *recoded);

/* For an indirect jump or call: an instruction that loads the target into `value`. */
bool recode_target(const struct decoded *decoded, struct recoded *recoded);

#endif
