# The two ways in which source is compiled: for a glibc program, and for the monitor.

option(LZBOX_WERROR "Treat warnings as errors" OFF)

add_library(strict INTERFACE)
target_include_directories(strict INTERFACE ${PROJECT_SOURCE_DIR})
target_compile_definitions(strict INTERFACE _GNU_SOURCE)
target_compile_options(strict INTERFACE
  "$<$<COMPILE_LANGUAGE:C>:-Wall;-Wextra;-Wshadow;-Wconversion;-Wno-sign-conversion;-Wcast-qual;-Wundef>"
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wwrite-strings;-Wvla;-Wformat=2>"
  $<$<BOOL:${LZBOX_WERROR}>:-Werror>)

# The monitor has no libc and no TLS, and the vector registers hold the program's values.
# It is optimised in every build type, because its stacks are sized for optimised code.
add_library(freestanding INTERFACE)
target_link_libraries(freestanding INTERFACE strict)
target_compile_options(freestanding INTERFACE
  -U_FORTIFY_SOURCE
  "$<$<COMPILE_LANGUAGE:C>:-O2;-fPIE;-fno-plt;-fno-stack-protector;-fcf-protection=none;-fno-sanitize=all>"
  "$<$<COMPILE_LANGUAGE:C>:-mgeneral-regs-only;-fno-asynchronous-unwind-tables;-fno-strict-aliasing;-fdata-sections>"
  $<$<COMPILE_LANG_AND_ID:C,Clang>:-fno-builtin-bcmp>) # clang would turn memcmp into bcmp

# monitor_layer(NAME SOURCE...): the objects of one folder, compiled for the monitor, as monitor_NAME.
function(monitor_layer name)
  add_library(monitor_${name} OBJECT ${ARGN})
  target_link_libraries(monitor_${name} PRIVATE freestanding)
endfunction()

# pure_layer(NAME SOURCE...): the same, and also the library NAME for glibc programs.
function(pure_layer name)
  monitor_layer(${name} ${ARGN})
  add_library(${name} STATIC ${ARGN})
  target_link_libraries(${name} PRIVATE strict)
endfunction()

# domain_library(NAME SOURCE...): NAME.so, for the key `domains` of a profile.
function(domain_library name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "")
  target_link_libraries(${name} PRIVATE strict)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_compile_options(${name} PRIVATE -fno-stack-protector)
  target_link_options(${name} PRIVATE -nostdlib)
endfunction()
