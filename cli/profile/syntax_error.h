/* Turns libyaml's complaint into one that names the place and the likely cause. */
#ifndef LZBOX_CLI_PROFILE_SYNTAX_ERROR_H
#define LZBOX_CLI_PROFILE_SYNTAX_ERROR_H

#include "cli/base/context.h"

#include <yaml.h>

void set_syntax_error(struct context *context, const struct origin *file, const yaml_parser_t *parser,
                      const char *text, size_t length);

#endif
