include(${CMAKE_CURRENT_SOURCE_DIR}/shipped.cmake)

# The archive comes first, so that lzbox needs no libyaml where it runs.
find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

find_library(SECCOMP_LIBRARY seccomp REQUIRED)
add_executable(argument_filter ${PROJECT_SOURCE_DIR}/tools/argument_filter.c)
target_link_libraries(argument_filter PRIVATE strict abi ${SECCOMP_LIBRARY})
add_custom_command(OUTPUT argument_filter.c COMMAND argument_filter argument_filter.c DEPENDS argument_filter)

# These need the monitor's image or the decoder, so only the executable links them. The unit tests and
# the fuzz targets link all the others.
set(command_sources
  main.c scan.c
  launch/decoder.c launch/filter.c launch/frame_probe.c launch/image.c launch/launch.c
  launch/plugins.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${command_sources})
add_library(cli STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/shipped.c ${CMAKE_CURRENT_BINARY_DIR}/argument_filter.c)
target_link_libraries(cli PRIVATE strict PUBLIC abi policy scanner ${YAML_LIBRARY})

include(${CMAKE_CURRENT_SOURCE_DIR}/launch.cmake)
