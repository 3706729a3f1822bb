# Tests that each boot an emulated machine which lacks something.

# machine_test(NAME SETTING) runs tests/machines/NAME.py under scripts/in-vm with SETTING in its environment.
function(machine_test name setting)
  set(tests ${CMAKE_CURRENT_SOURCE_DIR})
  lzbox_test(machines/${name} vm env ${setting} ${PROJECT_SOURCE_DIR}/scripts/in-vm
    env LZBOX=${PROJECT_BINARY_DIR}/lzbox PYTHONPATH=${tests}/support
    /usr/bin/python3 ${tests}/support/run_file.py ${tests}/machines/${name}.py)
  # The first run also downloads a kernel.
  set_tests_properties(machines/${name} PROPERTIES TIMEOUT 600)
endfunction()

machine_test(old_kernel LZBOX_VM_KERNEL=linux-image-amd64)
machine_test(cpu_without_keys LZBOX_VM_CPU=pku=off)
machine_test(core_pipe LZBOX_VM_KERNEL=linux-image-6.12-amd64)

# What depends most on how the kernel writes signal frames, and on the walls that 6.1 lacks.
set(behaviours "signal|handler|alternate|interrupted|restart|suspend|masks|single_step|bad_pointers|stack_overflow")
set(guards "control|landing|mappings|network|outsider|pointers|signal_flood")
lzbox_test(machines/old_kernel_core vm env LZBOX_VM_KERNEL=linux-image-amd64 ${PROJECT_SOURCE_DIR}/scripts/in-vm
  ${CMAKE_CTEST_COMMAND} --test-dir ${PROJECT_BINARY_DIR} --parallel 2 --output-on-failure --no-tests=error
  --tests-regex "^behaviour/.*(${behaviours}).*/confined/keys$|^guard/(${guards})/keys$")
set_tests_properties(machines/old_kernel_core PROPERTIES TIMEOUT 900 PROCESSORS 2)
