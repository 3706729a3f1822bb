# lzbox-cc and lzbox-c++, and what they link into a plugin or a domain.
include(GNUInstallDirs)
find_path(MUSL_HEADERS bits/alltypes.h PATHS /usr/include/x86_64-linux-musl NO_DEFAULT_PATH)
find_path(MUSL_LIBRARIES libc.a PATHS /usr/lib/x86_64-linux-musl NO_DEFAULT_PATH)
if(NOT MUSL_HEADERS OR NOT MUSL_LIBRARIES)
  message(WARNING "lzbox-cc is left out, because musl-dev is not installed")
  return()
endif()

execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=include OUTPUT_VARIABLE COMPILER_HEADERS
  OUTPUT_STRIP_TRAILING_WHITESPACE)
add_library(libc_runtime OBJECT calls.c copy.c domain.c glibc.c threads.c)
target_link_libraries(libc_runtime PRIVATE strict)
target_compile_options(libc_runtime PRIVATE -nostdinc "SHELL:-isystem ${MUSL_HEADERS}" "SHELL:-idirafter ${COMPILER_HEADERS}"
  -O2 -fPIE -fvisibility=hidden -ffunction-sections -U_FORTIFY_SOURCE -fno-stack-protector -fno-sanitize=all)
set_source_files_properties(calls.c copy.c domain.c PROPERTIES COMPILE_OPTIONS -mgeneral-regs-only)
add_custom_command(OUTPUT lzbox-libc.o COMMAND ${CMAKE_LINKER} -r -o lzbox-libc.o $<TARGET_OBJECTS:libc_runtime>
  DEPENDS libc_runtime $<TARGET_OBJECTS:libc_runtime> COMMAND_EXPAND_LISTS)

add_library(lzbox-plugin SHARED imports.c)
target_link_libraries(lzbox-plugin PRIVATE strict)
target_compile_options(lzbox-plugin PRIVATE -fno-sanitize=all)
target_link_options(lzbox-plugin PRIVATE -nostdlib -fno-sanitize=all)

add_custom_target(lzbox_cc DEPENDS lzbox-libc.o lzbox-plugin)
add_dependencies(lzbox lzbox_cc)

# The scripts find the rest relative to themselves, so an installed tree can be moved.
function(compiler_scripts folder bin runtime headers)
  file(RELATIVE_PATH RUNTIME_FOLDER ${bin} ${runtime})
  file(RELATIVE_PATH HEADER_FOLDER ${bin} ${headers})
  foreach(name IN ITEMS lzbox-cc lzbox-c++)
    configure_file(lzbox-cc.in ${folder}/${name} @ONLY)
  endforeach()
endfunction()

set(here ${CMAKE_CURRENT_BINARY_DIR})
compiler_scripts(${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR} ${here} ${PROJECT_SOURCE_DIR}/include)
compiler_scripts(${here}/installed
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/lzbox ${CMAKE_INSTALL_FULL_INCLUDEDIR})
install(PROGRAMS ${here}/installed/lzbox-cc ${here}/installed/lzbox-c++ TYPE BIN)
install(FILES ${here}/lzbox-libc.o $<TARGET_FILE:lzbox-plugin> DESTINATION ${CMAKE_INSTALL_LIBDIR}/lzbox)
