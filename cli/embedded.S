/* The two ELF files that the monitor's image is linked from. */
        .section .note.GNU-stack, "", @progbits
        .section .rodata
        .globl embedded_monitor, embedded_zydis
        .balign 16
embedded_monitor:
        .incbin MONITOR_FILE
        .balign 16
embedded_zydis:
        .incbin ZYDIS_FILE
