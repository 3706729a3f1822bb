/* Puts memory under one of the protection keys of abi/keys.h. */
#ifndef LZBOX_GATE_KEYS_H
#define LZBOX_GATE_KEYS_H

#include "abi/keys.h"
#include "abi/machine.h"
#include "gate/call.h"

/* This is pkey_mprotect, or plain mprotect under --no-mpk. */
static inline int64_t keys_protect(uint64_t address, uint64_t size, uint32_t protection, uint32_t key)
{
    return AS_MONITOR(machine.keys ? SYS_pkey_mprotect : SYS_mprotect, address, size, protection, key);
}

#endif
