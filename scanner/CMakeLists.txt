find_library(ZYDIS_LIBRARY Zydis REQUIRED)

pure_layer(scanner banned.c cursor.c decode.c eh_frame.c elf.c fixup.c function.c go_table.c xol.c patch.c
  recode.c numbered.c section.c symbol.c)
target_link_libraries(scanner PUBLIC ${ZYDIS_LIBRARY})
