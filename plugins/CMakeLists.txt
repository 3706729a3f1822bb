# lzbox_plugin(NAME SOURCE...) builds NAME.so as a user would: with nothing but the public header.
function(lzbox_plugin name)
  add_library(plugin_${name} MODULE ${ARGN})
  set_target_properties(plugin_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name})
  target_include_directories(plugin_${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(plugin_${name} PRIVATE strict)
  target_compile_options(plugin_${name} PRIVATE
    -O2 -U_FORTIFY_SOURCE -fno-stack-protector -fno-sanitize=all -mgeneral-regs-only
    $<$<C_COMPILER_ID:Clang>:-fno-builtin-bcmp>)
  target_link_options(plugin_${name} PRIVATE -nostdlib -fno-sanitize=all -s)
endfunction()

lzbox_plugin(clock clock.c)
lzbox_plugin(example example.c)
lzbox_plugin(fault fault.c)
file(GLOB follow_sources CONFIGURE_DEPENDS follow/*.c)
lzbox_plugin(follow ${follow_sources})
