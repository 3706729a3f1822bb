# Programs that the build runs. None is installed.

add_executable(scan_monitor scan_monitor.c binary.c checked_list.c)
target_link_libraries(scan_monitor PRIVATE strict scanner)
