file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.c *.S)
add_executable(monitor ${sources})
target_link_libraries(monitor PRIVATE freestanding
  monitor_runtime monitor_abi monitor_policy monitor_scanner monitor_gate monitor_sigstack ${ZYDIS_LIBRARY})

# The command is the only dynamic linker that this file ever meets: see cli/launch/link.c.
target_link_options(monitor PRIVATE -nostdlib -pie -fno-sanitize=all
  LINKER:--no-dynamic-linker,--allow-shlib-undefined,--hash-style=sysv,--build-id=none
  LINKER:-z,norelro,-z,noexecstack,-z,now,-T,${CMAKE_CURRENT_SOURCE_DIR}/image.ld
  LINKER:--dynamic-list=${CMAKE_CURRENT_SOURCE_DIR}/exports.list)
set_target_properties(monitor PROPERTIES SKIP_BUILD_RPATH ON
  LINK_DEPENDS "${CMAKE_CURRENT_SOURCE_DIR}/exports.list;${CMAKE_CURRENT_SOURCE_DIR}/image.ld")

# What lzbox embeds exists only once the scan has passed.
add_custom_command(OUTPUT monitor.stripped
  COMMAND scan_monitor ${PROJECT_SOURCE_DIR}/gate/checked.list $<TARGET_FILE:monitor> ${ZYDIS_LIBRARY}
  COMMAND ${CMAKE_STRIP} -o monitor.stripped $<TARGET_FILE:monitor>
  DEPENDS monitor scan_monitor ${PROJECT_SOURCE_DIR}/gate/checked.list ${ZYDIS_LIBRARY}
  COMMENT "Scanning the monitor")
add_custom_target(monitor_checked DEPENDS monitor.stripped)
