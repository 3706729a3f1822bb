/* A plugin that uses the heap, stdio, floating point, thread-local variables, constructors and a deep stack.
 */
#include <errno.h>
#include <lzbox/plugin.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define LARGE (1 << 20)

static _Thread_local int calls = 100;
static pthread_key_t key;
static FILE *out;

static void thread_ended(void *value)
{
    fprintf(out, "thread ended after %d\n", *(int *)value);
}

__attribute__((constructor)) static void construct(void)
{
    out = fopen(lz_setting("out"), "w+");
    pthread_key_create(&key, thread_ended);
    fprintf(out, "constructed %.3f\n", sqrt(calls / 50.0));
}

__attribute__((destructor)) static void destruct(void)
{
    fprintf(out, "destructed after %d\n", calls);
}

/* A file larger than one chunk comes back as it was written. */
static const char *start(const char *program)
{
    char name[4096];
    char *text = memset(malloc(LARGE), 'x', LARGE);
    char *again = calloc(1, LARGE);
    pthread_t thread;
    snprintf(name, sizeof name, "%s.large", lz_setting("out"));
    FILE *large = fopen(name, "w+");
    const bool same = fwrite(text, LARGE, 1, large) == 1 && fseek(large, 0, SEEK_SET) == 0 &&
                      fread(again, LARGE, 1, large) == 1 && memcmp(text, again, LARGE) == 0;
    free(text), free(again);
    printf("%s ", strrchr(program, '/') + 1);
    printf("%d %d %d %d\n", same, fclose(large) + unlink(name), fork() == -1 && errno == ENOSYS,
           pthread_create(&thread, NULL, (void *(*)(void *))strdup, NULL) == EAGAIN);
    return NULL;
}

static void after(struct lz_call *call)
{
    volatile char deep[250000];
    deep[0] = deep[sizeof deep - 1] = (char)call->number;
    pthread_setspecific(key, &calls);
    fprintf(out, "call %d\n", ++calls);
}

const struct lz_plugin lz_plugin = {LZ_PLUGIN_VERSION, .calls = "getppid", .start = start, .after = after,
                                    .files = "out"};
