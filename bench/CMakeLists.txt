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

# And that of bench/crossing.
add_executable(bench-crossing crossing.c)
target_link_libraries(bench-crossing PRIVATE strict)
domain_library(bench-domain crossing_domain.c)

lzbox_plugin(empty empty_plugin.c)
lzbox_plugin(empty-vectors empty_plugin.c)
target_compile_definitions(plugin_empty-vectors PRIVATE FLAGS=LZ_VECTORS)

if(TARGET lzbox_cc)
  add_custom_command(OUTPUT empty-libc.so
    COMMAND ${PROJECT_BINARY_DIR}/lzbox-cc -O2 -o empty-libc.so ${CMAKE_CURRENT_SOURCE_DIR}/empty_plugin.c
    DEPENDS empty_plugin.c lzbox_cc ${PROJECT_BINARY_DIR}/libc/lzbox-libc.o)
  add_custom_target(plugin_empty-libc ALL DEPENDS empty-libc.so)
endif()
