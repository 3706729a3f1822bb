# Tests that run the lzbox command, each with keys and with --no-mpk.

set(lzbox_path ${PROJECT_BINARY_DIR}/lzbox)
set(protections keys no-mpk seccomp)
set(options_keys)
set(options_no-mpk --no-mpk)
set(options_seccomp --backend seccomp)
option(LZBOX_TEST_KEYLESS "Run the seccomp backend's tests with --no-mpk" OFF)
if(LZBOX_TEST_KEYLESS)
  list(APPEND options_seccomp --no-mpk)
endif()

# test_program(FOLDER NAME SOURCE) builds tests/FOLDER/NAME. The end of NAME chooses how it is linked.
function(test_program folder name source)
  set(target ${folder}_${name})
  add_executable(${target} ${source})
  set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${folder})
  target_link_libraries(${target} PRIVATE strict m)
  target_compile_options(${target} PRIVATE -fPIE)
  if(name MATCHES "_static$")
    target_link_options(${target} PRIVATE -static)
  elseif(name MATCHES "_static_pie$")
    target_link_options(${target} PRIVATE -static-pie)
  elseif(name MATCHES "_no_pie$")
    target_link_options(${target} PRIVATE -no-pie -Wl,-z,lazy)
  else()
    target_link_options(${target} PRIVATE -pie -Wl,-z,lazy)
  endif()
endfunction()

find_sources(sources behaviour/support/*.[cS])
add_library(behaviour-support STATIC ${sources})
target_link_libraries(behaviour-support PRIVATE strict)
target_compile_options(behaviour-support PRIVATE -fPIE)

set(options_trapped --rewrite off)
set(options_rewritten)
set(options_intercepted --intercept all)

# These meet a difference that docs/compatibility.md or docs/profile.md lists for a real profile.
set(left_out
  exec_descriptor/confined exec_descriptor/virtual)

# behaviour_run(NAME VARIANT MODE PATH PROFILE [OPTION...]) adds the test behaviour/NAME/VARIANT/MODE.
function(behaviour_run name variant protection path profile)
  if(${name}/${variant} IN_LIST left_out)
    return()
  endif()
  set(test behaviour/${name}/${variant}/${protection})
  lzbox_test(${test} ${protection} ${lzbox_path} --profile ${profile} ${ARGN} ${options_${path}}
    ${options_${protection}} -- $<TARGET_FILE:behaviour_${name}> ${path})
  set_tests_properties(${test} PROPERTIES TIMEOUT 60)
endfunction()

function(behaviour_test name source)
  test_program(behaviour ${name} ${source})
  target_link_libraries(behaviour_${name} PRIVATE behaviour-support)
  lzbox_test(behaviour/${name}/native native $<TARGET_FILE:behaviour_${name}> native)
  foreach(path IN ITEMS trapped rewritten intercepted)
    foreach(protection IN LISTS protections)
      behaviour_run(${name} ${path} ${protection} ${path} unconfined)
    endforeach()
  endforeach()
  # How a call reaches the monitor has little to do with the profile, so each real profile gets one path and one mode.
  # One of them needs no keys, so that a machine without keys runs it outside QEMU.
  set(profiles ${CMAKE_CURRENT_SOURCE_DIR}/behaviour/support)
  set(variable --set TESTS=${CMAKE_CURRENT_BINARY_DIR}/behaviour)
  behaviour_run(${name} confined keys rewritten ${profiles}/confined.yaml ${variable})
  behaviour_run(${name} virtual seccomp rewritten ${profiles}/virtual.yaml ${variable})
endfunction()

# What these show depends on where the program is loaded, or on whose copy of libc it runs.
set(in_every_linkage heap_break loaded_image names_in_maps site_is_rewritten)

find_sources(sources behaviour/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  behaviour_test(${name} ${source})
  if(name IN_LIST in_every_linkage)
    foreach(linkage IN ITEMS static static_pie no_pie)
      behaviour_test(${name}_${linkage} ${source})
    endforeach()
  endif()
endforeach()

find_sources(sources helpers/guard/domain/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  domain_library(guard_${name} ${source})
  set_target_properties(guard_${name} PROPERTIES OUTPUT_NAME ${name} LIBRARY_OUTPUT_DIRECTORY guard)
endforeach()

foreach(folder IN ITEMS cli programs guard)
  find_sources(sources helpers/${folder}/*.c)
  foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    test_program(${folder} ${name} ${source})
  endforeach()

  find_sources(scripts ${folder}/*.py)
  foreach(script IN LISTS scripts)
    cmake_path(GET script STEM name)
    foreach(protection IN LISTS protections)
      set(test ${folder}/${name}/${protection})
      list(JOIN options_${protection} " " mode_options)
      lzbox_test(${test} ${protection} /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/support/run_file.py ${script})
      set_property(TEST ${test} PROPERTY ENVIRONMENT
        LZBOX=${lzbox_path}
        LZBOX_TEST_MODE=${protection}
        "LZBOX_TEST_MODE_OPTIONS=${mode_options}"
        LZBOX_TEST_HELPERS=${CMAKE_CURRENT_BINARY_DIR}/${folder}
        PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)
    endforeach()
  endforeach()
endforeach()

# What these show does not depend on the mode.
find_sources(scripts project/*.py)
foreach(script IN LISTS scripts)
  cmake_path(GET script STEM name)
  lzbox_test(project/${name} once /usr/bin/python3 ${CMAKE_CURRENT_SOURCE_DIR}/support/run_file.py ${script})
  set_property(TEST project/${name} PROPERTY ENVIRONMENT
    LZBOX=${lzbox_path} PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}/support)
endforeach()

# The example has its own Makefile, and a test builds the sample. This only tells clang-tidy how they are compiled.
find_sources(sources ${PROJECT_SOURCE_DIR}/examples/*/*.c)
list(APPEND sources helpers/programs/sources/libc_plugin.c helpers/programs/sources/libc_domain.c
  helpers/programs/sources/sweeper.c)
list(APPEND sources helpers/programs/sources/recorded.c helpers/programs/sources/version.c)
add_library(built_elsewhere OBJECT EXCLUDE_FROM_ALL ${sources} samples/plugin-1/sample.c)
target_link_libraries(built_elsewhere PRIVATE strict)
target_include_directories(built_elsewhere PRIVATE ${PROJECT_SOURCE_DIR}/include)

find_sources(sources plugins/*.c)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  lzbox_plugin(${name} ${source})
  set_target_properties(plugin_${name} PROPERTIES LIBRARY_OUTPUT_DIRECTORY plugins)
endforeach()
