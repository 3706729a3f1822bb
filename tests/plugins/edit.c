/* Opens `to` in place of /alias, answers getuid itself, turns getgid into getppid, and appends `digit` to the
 * result of getppid, which it first sets to 0 if `digit` is 1. */
#include <errno.h>
#include <lzbox/plugin.h>
#include <string.h>
#include <sys/syscall.h>

static enum lz_verdict before(struct lz_call *call)
{
    char path[64];
    if (call->number == SYS_openat && lz_read_string(path, call->arg[1], sizeof path) >= 0 &&
        strcmp(path, "/alias") == 0)
        call->arg[1] = lz_share(lz_setting("to"), strlen(lz_setting("to")) + 1);
    if (call->number == SYS_getgid)
        call->number = SYS_getppid;
    call->result = 4242;
    return call->number == SYS_getuid ? LZ_DONE : LZ_CONTINUE;
}

static void after(struct lz_call *call)
{
    const char *digit = lz_setting("digit");
    if (call->number == SYS_getppid && digit != NULL)
        call->result = (*digit == '1' ? 0 : call->result * 10) + (*digit - '0');
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .calls = "openat getuid getgid getppid",
    .settings = "to digit",
    .before = before,
    .after = after,
};
