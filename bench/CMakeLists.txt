# The programs that bench/run starts.

add_executable(bench-calls calls.c crowd.c operations.c partner.c)
add_executable(bench-http-client http_client.c)
add_executable(bench-kernel-only kernel_only.c)
add_executable(bench-memory memory.c crowd.c)
add_executable(bench-redis-client redis_client.c)

target_link_libraries(bench-calls PRIVATE strict pthread)
target_link_libraries(bench-http-client PRIVATE strict)
target_link_libraries(bench-kernel-only PRIVATE strict seccomp)
target_link_libraries(bench-memory PRIVATE strict pthread)
target_link_libraries(bench-redis-client PRIVATE strict)

# And those of bench/crossing, which also times the parser of examples/xml.
find_library(EXPAT_ARCHIVE libexpat.a)
if(EXPAT_ARCHIVE AND TARGET lzbox_cc)
  set(parser ${PROJECT_SOURCE_DIR}/examples/xml/summary.c)
  add_executable(bench-crossing crossing.c ${parser})
  target_include_directories(bench-crossing PRIVATE ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(bench-crossing PRIVATE strict ${EXPAT_ARCHIVE})
  domain_library(bench-domain crossing_domain.c)
  add_custom_command(OUTPUT bench-parser.so
    COMMAND ${PROJECT_BINARY_DIR}/lzbox-cc -O2 -o bench-parser.so ${parser} ${EXPAT_ARCHIVE}
    DEPENDS ${parser} lzbox_cc ${PROJECT_BINARY_DIR}/libc/lzbox-libc.o)
  add_custom_target(bench-parser DEPENDS bench-parser.so)
endif()

lzbox_plugin(empty empty_plugin.c)
lzbox_plugin(empty-vectors empty_plugin.c)
target_compile_definitions(plugin_empty-vectors PRIVATE FLAGS=LZ_VECTORS)

if(TARGET lzbox_cc)
  add_custom_command(OUTPUT empty-libc.so
    COMMAND ${PROJECT_BINARY_DIR}/lzbox-cc -O2 -o empty-libc.so ${CMAKE_CURRENT_SOURCE_DIR}/empty_plugin.c
    DEPENDS empty_plugin.c lzbox_cc ${PROJECT_BINARY_DIR}/libc/lzbox-libc.o)
  add_custom_target(plugin_empty-libc ALL DEPENDS empty-libc.so)
endif()
