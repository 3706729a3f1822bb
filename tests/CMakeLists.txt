# Tests are found by their folder, so adding one needs no change here. See docs/testing.md.
# Each has one label that says what it needs: native (no sandbox), keys, no-mpk, once, vm or fuzz.

option(LZBOX_SANITIZE "Build only the unit tests and the fuzz targets, under clang's sanitizers" OFF)

function(find_sources variable pattern)
  file(GLOB sources CONFIGURE_DEPENDS ${pattern})
  set(${variable} ${sources} PARENT_SCOPE)
endfunction()

# lzbox_test(NAME LABEL COMMAND...). The limit only ends a hang; it leaves room for an emulated CPU.
function(lzbox_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS ${label} SKIP_RETURN_CODE 77 TIMEOUT 600)
endfunction()

include(support/libraries.cmake)
if(NOT LZBOX_SANITIZE)
  include(support/sandboxed.cmake)
  include(support/machines.cmake)
endif()
