/* The ELF files that the monitor's image is linked from. */
        .section .note.GNU-stack, "", @progbits
        .section .rodata
        .globl embedded_monitor, embedded_zydis
        .balign 16
embedded_monitor:
        .incbin MONITOR_FILE
        .balign 16
embedded_zydis:
        .incbin ZYDIS_FILE
        .globl embedded_zydis_end
embedded_zydis_end:

        .globl embedded_clock, embedded_example, embedded_fault, embedded_follow
        .balign 16
embedded_clock:
        .incbin CLOCK_FILE
        .balign 16
embedded_example:
        .incbin EXAMPLE_FILE
        .balign 16
embedded_fault:
        .incbin FAULT_FILE
        .balign 16
embedded_follow:
        .incbin FOLLOW_FILE
        .globl embedded_end
embedded_end:
