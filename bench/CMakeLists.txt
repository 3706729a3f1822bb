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
