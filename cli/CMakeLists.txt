include(${CMAKE_CURRENT_SOURCE_DIR}/shipped.cmake)

# The archive comes first, so that lzbox needs no libyaml where it runs.
find_library(YAML_LIBRARY NAMES libyaml.a yaml REQUIRED)

add_library(cli STATIC
  aliases.c capabilities.c compile.c context.c document.c domain_secret.c domains.c environment.c file_rule.c inherited.c keys.c
  landlock.c machine.c mounts.c network_rule.c options.c path.c pattern.c plan.c planted.c probes.c profile.c
  program.c source.c spelling.c syntax_error.c variables.c
  audit.c calls.c ceilings.c collector.c explain.c fold.c json.c keeper.c learn.c learned_text.c redirect.c relay.c
  report_file.c signature.c trace.c trace_drain.c trace_line.c trace_names.c trace_summary.c vectors.c
  library.c link.c verdict.c wishes.c ${CMAKE_CURRENT_BINARY_DIR}/shipped.c)
target_link_libraries(cli PRIVATE strict PUBLIC policy scanner ${YAML_LIBRARY})

include(${CMAKE_CURRENT_SOURCE_DIR}/launch.cmake)
