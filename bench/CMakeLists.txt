# The programs that bench/run starts.

add_executable(bench-calls calls.c)
add_executable(bench-http-client http_client.c)
add_executable(bench-kernel-only kernel_only.c)

target_link_libraries(bench-calls PRIVATE strict)
target_link_libraries(bench-http-client PRIVATE strict)
target_link_libraries(bench-kernel-only PRIVATE strict seccomp)
