# The lzbox executable: the command, with the monitor and Zydis inside it.
set(monitor_file ${PROJECT_BINARY_DIR}/monitor/monitor.stripped)
set(plugins ${PROJECT_BINARY_DIR}/plugins)

add_executable(lzbox ${command_sources} launch/embedded.S)
target_link_libraries(lzbox PRIVATE strict cli)
target_link_options(lzbox PRIVATE LINKER:--as-needed)
set_source_files_properties(launch/decoder.c PROPERTIES COMPILE_DEFINITIONS ZYDIS_STATIC_BUILD COMPILE_OPTIONS -fvisibility=hidden)
target_compile_definitions(lzbox PRIVATE LZBOX_VERSION="${PROJECT_VERSION}")
set_target_properties(lzbox PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(launch/embedded.S PROPERTIES
  COMPILE_DEFINITIONS "MONITOR_FILE=\"${monitor_file}\";CLOCK_FILE=\"${plugins}/clock.so\";EXAMPLE_FILE=\"${plugins}/example.so\";FAULT_FILE=\"${plugins}/fault.so\";FOLLOW_FILE=\"${plugins}/follow.so\";ZYDIS_FILE=\"${ZYDIS_LIBRARY}\""
  OBJECT_DEPENDS "${plugins}/clock.so;${plugins}/example.so;${plugins}/fault.so;${plugins}/follow.so;${monitor_file};${ZYDIS_LIBRARY}")
add_dependencies(lzbox monitor_checked plugin_clock plugin_example plugin_fault plugin_follow)
