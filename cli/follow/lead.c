#include "cli/follow/lead.h"

#include "cli/follow/conductor.h"
#include "cli/launch/program.h"
#include "cli/profile/path.h"
#include "cli/supervisor/report_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>
#include <wordexp.h>

struct lead_service {
    int channel; /* to the conductor */
    struct supervision *supervision;
    bool records;
};

bool lead_prepare(struct context *context, struct options *options, struct ensemble *ensemble)
{
    if (options->followers.count > LZ_READERS_MAX)
        return FAIL(context, NULL, "at most %d followers can run", LZ_READERS_MAX);
    if (!ensemble_open(context, ensemble))
        return false;
    if (options->record == NULL && getrandom(&ensemble->stream->seed, sizeof ensemble->stream->seed, 0) < 0)
        return FAIL(context, NULL, "cannot get random numbers: %s", strerror(errno));
    const char *extra = format(context, "%s%s", options->record != NULL ? ",output=1" : "",
                               options->plugins.count == 0 ? ",alone=1" : "");
    string_list plugins = {0};
    APPEND(context, &plugins, ensemble_plugin(context, ensemble, extra));
    for (size_t i = 0; i < options->plugins.count; i++)
        APPEND(context, &plugins, options->plugins.items[i]);
    options->plugins = plugins;
    return true;
}

static bool read_follower(struct context *context, const char *text, char *const *environment,
                          struct reader *reader)
{
    wordexp_t words;
    LIST_OF(char *) command = {0};
    if (wordexp(text, &words, WRDE_NOCMD) == 0) {
        for (size_t i = 0; i < words.we_wordc; i++)
            APPEND(context, &command, format(context, "%s", words.we_wordv[i]));
        wordfree(&words);
    }
    if (command.count == 0)
        return FAIL(context, NULL,
                    "--follower takes a program and its arguments, quoted as in a shell, not '%s'", text);
    APPEND(context, &command, NULL);
    reader->command = command.items;
    const char *path = NULL;
    if (program_find(context, *reader->command, environment, &path) == 0)
        return true;
    context->error = format(context, "--follower: %s", context->error);
    return false;
}

/* A recording holds all that the program has read, so a new one is for its owner alone. */
static bool begin_recording(struct context *context, const struct options *options, struct plan *plan,
                            const inherited_list *inherited, struct recorder *recorder)
{
    const int created = open(options->record, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (created >= 0)
        close(created);
    const struct recorded_command command = {path_absolute(context, NULL, NULL, "."), options->command,
                                             plan->environment};
    if (command.folder == NULL || !fix_addresses(context))
        return false;
    recorder->fd = report_file_open(context, "recording", options->record, true, inherited, &plan->rules);
    return recorder->fd >= 0 &&
           (recorder_begin(context, recorder, &command) ||
            FAIL(context, NULL, "cannot write the recording to %s: %s", options->record, strerror(errno)));
}

/* The conductor answers with a byte unless the recording has failed. */
static void finish(void *state)
{
    const struct lead_service *service = state;
    int *status = &service->supervision->status;
    char answer = 0;
    send(service->channel, status, sizeof *status, MSG_NOSIGNAL);
    if (recv(service->channel, &answer, 1, 0) != 1 && service->records)
        *status = W_EXITCODE(EXIT_UNUSABLE, 0);
}

bool lead_service_add(struct context *context, struct ensemble *ensemble, struct plan *plan,
                      struct supervision *supervision)
{
    const struct options *options = ensemble->options;
    struct conductor conductor = {ensemble, .recorder.fd = -1, .follower_count = options->followers.count};
    ensemble->environment = plan->environment;
    if (plan->domains.table.count > 0)
        return FAIL(
            context, NULL,
            "the profile has domains, whose calls are secret; they can be neither followed nor recorded");
    for (size_t i = 0; i < conductor.follower_count; i++) {
        struct reader *reader = &conductor.followers[i].reader;
        if (!read_follower(context, options->followers.items[i], plan->environment, reader))
            return false;
        reader->name = format(context, "follower %zu (%s)", i + 1, *reader->command);
    }
    if (options->record != NULL &&
        !begin_recording(context, options, plan, &supervision->inherited, &conductor.recorder))
        return false;
    struct lead_service *service = allocate(context, sizeof *service);
    *service =
        (struct lead_service){conductor_start(context, &conductor), supervision, options->record != NULL};
    supervision->awaits_services = true;
    APPEND(context, &supervision->services, (struct service){service, .finish = finish});
    return service->channel >= 0;
}
