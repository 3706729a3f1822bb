/* A policy for each domain: getppid gives the caller's number, and the second domain's becomes a fork. */
#include <lzbox/plugin.h>
#include <sys/syscall.h>

static enum lz_verdict before(struct lz_call *call)
{
    if (call->domain == 2) {
        call->number = SYS_fork;
        return LZ_CONTINUE;
    }
    call->result = call->domain;
    return LZ_DONE;
}

const struct lz_plugin lz_plugin = {.version = LZ_PLUGIN_VERSION, .calls = "getppid", .before = before};
