/* The command's access to Zydis, for --scan and for checking plugins. It loads the copy that is embedded for
 * the monitor, and only when it is first needed, so lzbox does not depend on the library being installed. */
#include "cli/base/context.h"

#include <Zydis/Decoder.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

extern const uint8_t embedded_zydis[], embedded_zydis_end[];

static void *load(void)
{
    const ssize_t size = (ssize_t)((uintptr_t)embedded_zydis_end - (uintptr_t)embedded_zydis);
    const int fd = memfd_create("zydis", MFD_CLOEXEC);
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    void *library = fd >= 0 && write(fd, embedded_zydis, size) == size ? dlopen(path, RTLD_NOW) : NULL;
    close(fd);
    return library;
}

static void *find(const char *name)
{
    static void *library;
    library = library != NULL ? library : load();
    void *function = library != NULL ? dlsym(library, name) : NULL;
    if (function == NULL) {
        fputs("lzbox: cannot load the instruction decoder; see lzbox --doctor\n", stderr);
        exit(EXIT_UNUSABLE);
    }
    return function;
}

#define FORWARD(name, ...)                                                                                   \
    static __typeof__(name) *function;                                                                       \
    function = function != NULL ? function : (__typeof__(name) *)find(#name);                                \
    return function(__VA_ARGS__)

ZyanStatus ZydisDecoderInit(ZydisDecoder *decoder, ZydisMachineMode machine_mode, ZydisStackWidth stack_width)
{
    FORWARD(ZydisDecoderInit, decoder, machine_mode, stack_width);
}

ZyanStatus ZydisDecoderDecodeInstruction(const ZydisDecoder *decoder, ZydisDecoderContext *context,
                                         const void *buffer, ZyanUSize length,
                                         ZydisDecodedInstruction *instruction)
{
    FORWARD(ZydisDecoderDecodeInstruction, decoder, context, buffer, length, instruction);
}

ZyanStatus ZydisDecoderDecodeFull(const ZydisDecoder *decoder, const void *buffer, ZyanUSize length,
                                  ZydisDecodedInstruction *instruction,
                                  ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT])
{
    FORWARD(ZydisDecoderDecodeFull, decoder, buffer, length, instruction, operands);
}
