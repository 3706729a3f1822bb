# The man pages, the script for gdb, the install rules and the Debian package.
include(GNUInstallDirs)
find_program(AWK awk REQUIRED)
set(docs ${PROJECT_SOURCE_DIR}/docs)

# man_page(NAME SECTION SUMMARY SEE_ALSO PAGE...) makes NAME.SECTION from pages of docs/.
function(man_page name section summary see_also)
  set(file ${CMAKE_CURRENT_BINARY_DIR}/${name}.${section})
  set(script ${CMAKE_CURRENT_SOURCE_DIR}/man-page.awk)
  add_custom_command(OUTPUT ${file}
    COMMAND ${AWK} -v name=${name} -v section=${section} -v version=${PROJECT_VERSION}
      -v "summary=${summary}" -v "see_also=${see_also}" -f ${script} ${ARGN} > ${file}
    DEPENDS ${script} ${ARGN} VERBATIM)
  add_custom_target(man-${name} DEPENDS ${file})
  # So that building the command alone is enough to install.
  add_dependencies(lzbox man-${name})
  install(FILES ${file} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
endfunction()

man_page(lzbox 1 "run a program in a sandbox" "lzbox-profile(5)"
  ${docs}/command.md ${docs}/reports.md ${docs}/tracing.md ${docs}/replay.md)
man_page(lzbox-profile 5 "what a program under lzbox may do" "lzbox(1)" ${docs}/profile.md)

set(layout ${PROJECT_SOURCE_DIR}/gate/layout.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${layout})
foreach(name GS_SELF GS_STATE GS_R8)
  file(STRINGS ${layout} line REGEX "^#define ${name} ")
  string(REGEX MATCH "-[0-9]+" ${name} "${line}")
endforeach()
configure_file(gdb.py.in gdb.py @ONLY)

set(data ${CMAKE_INSTALL_DATADIR}/lzbox)
install(TARGETS lzbox)
install(FILES completion.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME lzbox)
# The command has these built in. The copies are there to be read, and to start from.
install(DIRECTORY ${PROJECT_SOURCE_DIR}/profiles DESTINATION ${data})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/plugins DESTINATION ${data} FILES_MATCHING PATTERN *.c PATTERN *.h)
install(FILES ${docs}/profile.schema.json ${CMAKE_CURRENT_BINARY_DIR}/gdb.py DESTINATION ${data})
install(DIRECTORY ${docs}/ TYPE DOC FILES_MATCHING PATTERN *.md PATTERN *.svg)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE NOTICE lzbox-nginx.service TYPE DOC)
file(GLOB headers CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/include/lzbox/*.h)
install(FILES ${headers} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lzbox)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The lzbox authors")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "in-process sandbox for unmodified programs")
set(CPACK_PACKAGE_DESCRIPTION
  "Runs a program with only the files, addresses and system calls that a\nYAML profile allows. It needs no root.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "gcc, g++, musl-dev") # for lzbox-cc
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
