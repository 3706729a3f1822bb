include(${CMAKE_CURRENT_SOURCE_DIR}/shipped.cmake)

# The archive comes first, so that lzbox needs no libyaml where it runs.
find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

# These need the monitor's image, the decoder or libseccomp, so only the executable links them. The unit tests and
# the fuzz targets link all the others.
set(command_sources
  main.c scan.c
  launch/decoder.c launch/filter.c launch/filter_numbers.c launch/frame_probe.c launch/image.c launch/launch.c
  launch/plugins.c)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.c)
list(REMOVE_ITEM sources ${command_sources})
add_library(cli STATIC ${sources} ${CMAKE_CURRENT_BINARY_DIR}/shipped.c)
target_link_libraries(cli PRIVATE strict PUBLIC abi policy scanner ${YAML_LIBRARY})

include(${CMAKE_CURRENT_SOURCE_DIR}/launch.cmake)
