# Writes shipped.c, which holds the text of every file in profiles/.

file(GLOB profiles CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/profiles/*.yaml)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${profiles})

set(rows)
foreach(profile IN LISTS profiles)
  cmake_path(GET profile STEM name)
  file(READ ${profile} text HEX)
  string(REGEX REPLACE "(..)" "\\\\x\\1" text "${text}")
  string(APPEND rows "    {\"${name}\", \"${text}\"},\n")
endforeach()

file(CONFIGURE OUTPUT shipped.c @ONLY CONTENT [[
#include "cli/profile/source.h"

const struct shipped_profile shipped_profiles[] = {
@rows@    {NULL, NULL},
};
]])
