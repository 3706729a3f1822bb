/* Numbers that C and assembly share. thread.h checks the offsets against its structures. */
#ifndef LZBOX_GATE_LAYOUT_H
#define LZBOX_GATE_LAYOUT_H

#include "abi/keys.h"

#define XFEATURES_AVX512 0xe0
#define XFEATURE_PKRU 0x200

#define FLAG_TF 0x100
#define FLAGS_UNSAFE 0x44500   /* TF, DF, NT and AC, under which compiled code must not run */
#define FLAGS_UNUSUAL 0x244500 /* those, and ID */
#define USER_CS 0x33
#define USER_SS 0x2b

#define SELECTOR_OPEN 0
#define SELECTOR_CLOSED 1

/* A thread's state. Only the monitor can write it, so it is what the signal entry believes, and not the
 * frame. In every state but the first, no code of the program's can be running on the thread. */
#define THREAD_OUTSIDE 0    /* the registers are the program's or a domain's, whatever %rip and PKRU are */
#define THREAD_BORDER 1     /* in the gate, where %rsp changes sides: no work is under way */
#define THREAD_INSIDE 2     /* the monitor runs, on its stack */
#define THREAD_ACCESSING 3  /* it has stepped off its stack to load or store under the program's PKRU */
#define THREAD_DELEGATING 4 /* it has stepped off its stack to make a call under the program's PKRU */

#define LANDING_SIZE 8192 /* room for the largest signal frame, in whole pages */
#define FRAME_SIZE 440    /* of a signal frame, without its XSAVE area */

#define PARKING_SIZE 64 /* above a domain's stack */

/* struct domain_entry */
#define DOMAIN_ENTRY_SHIFT 5
#define DOMAIN_ENTRY_HANDLE 0
#define DOMAIN_ENTRY_ADDRESS 8
#define DOMAIN_ENTRY_PKRU 16
#define DOMAIN_ENTRY_DOMAIN 20
#define DOMAIN_ENTRY_TIMED 22
#define DOMAIN_ENTRY_VIA 28

#define SIGNALS_MASK 8        /* the offset of the program's mask in struct signal_state */
#define BLOCKABLE_FAULTS 0x98 /* SIGILL, SIGTRAP and SIGFPE in that mask */
#define COMMON_SIZE 64        /* of the end of struct visible, which a confined domain can read */

/* Offsets from %gs. They are negative, so that they fault once the program has set the base to 0. */
#define GS_INSIDE(offset) ((offset)-576) /* a domain's register, by the offset of the program's */
#define GS_DOMAIN_STACKS (-4520)
#define GS_CALLER_RSP (-4424)
#define GS_CALLER_RBP (-4416)
#define GS_CALLER_RIP (-4408)
#define GS_DISTURBED (-4400)
#define GS_TICKS (-4396)
#define GS_CALLER_FS (-4392)
#define GS_CALLER_CONTROLS (-4384)
#define GS_TIMER (-4376)
#define GS_PROGRAM_PKRU (-4372)

#define GS_SELF (-4224)
#define GS_STACK (-4216)
#define GS_FRAME (-4208)
#define GS_SAVED_RSP (-4200)
#define GS_STATE (-4192)
#define GS_INTERRUPT (-4191)
#define GS_DOMAIN (-4187)
#define GS_SIGNALS (-4184)

#define GS_R8 (-4096)
#define GS_RDX (-4000)
#define GS_RAX (-3992)
#define GS_RCX (-3984)
#define GS_RSP (-3976)
#define GS_RIP (-3968)
#define GS_FLAGS (-3960)
#define GS_CS (-3952)
#define GS_IRET (-3944)
#define GS_IRET_ADDRESS (-3904)
#define GS_PKRU (-64)
#define GS_SELECTOR (-60)
#define GS_AVX512 (-59)

#endif
