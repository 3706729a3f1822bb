#include "cli/status.h"

#include "cli/base/process_status.h"
#include "cli/launch/image_file.h"
#include "cli/profile/source.h"

#include <errno.h>
#include <glob.h>
#include <linux/seccomp.h>
#include <stdlib.h>
#include <string.h>

#define ENFORCING "mode: enforcing\n"

static const char *on_or_off(bool on)
{
    return on ? "on" : "off";
}

const char *status_describe(struct context *context, const struct options *options,
                            const struct profile *profile)
{
    string_list names = {0};
    for (size_t i = 0; i < options->profiles.count; i++)
        APPEND(context, &names, printable(context, source_lasting_name(context, options->profiles.items[i])));
    return format(context, "%sprofile: %.3000s\nbackend: %s\nkeys: %s\nlandlock: %s\n",
                  options->permissive ? "mode: permissive\n" : ENFORCING, join_texts(context, &names, ", "),
                  options->gadgets ? "seccomp" : "sud", on_or_off(!options->no_mpk),
                  on_or_off(profile->landlock));
}

/* A process whose first thread has exited shows its program only through the others. Returns NULL with errno
 * set if no thread has a description. */
static const char *description_of(struct context *context, pid_t pid)
{
    glob_t threads = {0};
    const char *text = NULL;
    int error = ENOENT;
    glob(format(context, "/proc/%d/task/*", pid), GLOB_NOSORT, NULL, &threads);
    for (size_t i = 0; i < threads.gl_pathc && text == NULL && error == ENOENT; i++) {
        text = image_file_description(context, format(context, "%s/exe", threads.gl_pathv[i]));
        error = errno;
    }
    globfree(&threads);
    errno = error;
    return text;
}

static void print_lines(struct context *context, const char *text)
{
    for (size_t length = 0; *text != '\0'; text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        puts(printable(context, copy_text(context, text, length)));
    }
}

int status_show(struct context *context, const char *pid_text)
{
    const size_t digits = strspn(pid_text, "0123456789");
    const pid_t pid = digits < 10 && pid_text[digits] == '\0' ? (pid_t)strtol(pid_text, NULL, 10) : 0;
    if (pid == 0) {
        set_error(context, NULL, "--status takes a process id, not '%s'", pid_text);
        return EXIT_UNUSABLE;
    }
    const char *status = process_status(context, pid);
    if (status == NULL) {
        printf("%d: not confined: there is no such process\n", pid);
        return EXIT_FAILURE;
    }
    const bool filtered = status_number(status, "Seccomp", 0, 10) == SECCOMP_MODE_FILTER;
    const char *text = filtered ? description_of(context, pid) : NULL;
    if (filtered && text == NULL && (errno == EACCES || errno == EPERM)) {
        set_error(context, NULL, "cannot inspect process %d: %s", pid, strerror(errno));
        return EXIT_UNUSABLE;
    }
    const bool confined = text != NULL && strncmp(text, ENFORCING, strlen(ENFORCING)) == 0;
    printf("%d: %s\n", pid, confined ? "confined" : "not confined");
    if (text != NULL)
        print_lines(context, text);
    return confined ? EXIT_SUCCESS : EXIT_FAILURE;
}
