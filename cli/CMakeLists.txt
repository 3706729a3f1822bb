include(${CMAKE_CURRENT_SOURCE_DIR}/shipped.cmake)

# The archive comes first, so that lzbox needs no libyaml where it runs.
find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

add_library(cli STATIC
  context.c explain.c machine.c options.c probes.c program.c verdict.c
  launch/capabilities.c launch/domain_secret.c launch/domains.c launch/landlock.c launch/library.c
  launch/link.c launch/vectors.c
  profile/aliases.c profile/calls.c profile/ceilings.c profile/compile.c profile/document.c
  profile/environment.c profile/file_rule.c profile/inherited.c profile/keys.c profile/mounts.c
  profile/network_rule.c profile/path.c profile/pattern.c profile/plan.c profile/planted.c profile/profile.c
  profile/redirect.c profile/source.c profile/spelling.c profile/syntax_error.c profile/variables.c
  reports/audit.c reports/collector.c reports/fold.c reports/json.c reports/keeper.c reports/learn.c
  reports/learned_text.c reports/relay.c reports/report_file.c reports/signature.c reports/trace.c
  reports/trace_drain.c reports/trace_line.c reports/trace_names.c reports/trace_summary.c reports/wishes.c
  ${CMAKE_CURRENT_BINARY_DIR}/shipped.c)
target_link_libraries(cli PRIVATE strict PUBLIC policy scanner ${YAML_LIBRARY})

include(${CMAKE_CURRENT_SOURCE_DIR}/launch.cmake)
