/* The monitor's layout. Each mapping, and each page that is touched, costs every fork and every execve. */
ENTRY(_start)

PHDRS {
    constants PT_LOAD FILEHDR PHDRS FLAGS(4);
    /* Only the command writes this segment. It becomes one read-only mapping with the constants, and with the
     * decoder's below those. */
    linked PT_LOAD FLAGS(6);
    code PT_LOAD FLAGS(5);
    variables PT_LOAD FLAGS(6);
    dynamic PT_DYNAMIC;
    stack PT_GNU_STACK FLAGS(6);
}

SECTIONS {
    . = SIZEOF_HEADERS;
    .hash : { *(.hash) } :constants
    .dynsym : { *(.dynsym) }
    .dynstr : { *(.dynstr) }
    .rela.dyn : { *(.rela.*) }
    .rodata : { *(.rodata .rodata.*) }

    . = ALIGN(4096);
    .dynamic : { *(.dynamic) } :linked :dynamic
    .got : { *(.got .got.plt) } :linked
    .data.rel.ro : { *(.data.rel.ro .data.rel.ro.* .filled_in) }

    . = ALIGN(4096);
    .text : { *(.text .text.*) } :code

    /* Every process writes the variables that are named here, and the small ones, which come last. */
    . = ALIGN(4096);
    .data : { *(.data .data.*) } :variables
    .bss : { *(.bss.pins_replaced) *(.bss.process_actions) *(.bss.startup) *(SORT_BY_ALIGNMENT(.bss*)) }

    /DISCARD/ : { *(.eh_frame .note.*) }
}

ASSERT(SIZEOF(.data) == 0, "a variable that does not start as 0 would cost every process a mapping")
