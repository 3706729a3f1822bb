/* Logs system calls to an SQLite database, in a folder that the program cannot reach.
 *
 *     lzbox-cc -O2 -o calls_to_sqlite.so calls_to_sqlite.c -lsqlite3
 *     lzbox --plugin ./calls_to_sqlite.so,folder=log,calls=@files ls
 *     sqlite3 log/calls.db 'select name, count(*) from calls group by name'
 *
 * A connection must not cross a fork. So each process collects its rows, and connects only to write them. */
#include <lzbox/plugin.h>
#include <pthread.h>
#include <sqlite3.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define BATCH 4096
#define PATIENCE_MS 60000 /* for other processes that are writing */

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER; /* guards the rows */
static struct row {
    uint64_t thread;
    uint32_t number;
    int64_t result;
    char *path;
} rows[BATCH];
static size_t row_count;

static void require(sqlite3 *database, bool done)
{
    if (done)
        return;
    fprintf(stderr, "cannot write to %s: %s\n", lz_setting("folder"), sqlite3_errmsg(database));
    lz_exit(125);
}

static void forget_rows(void)
{
    while (row_count > 0)
        free(rows[--row_count].path);
}

/* The caller holds the lock. */
static void write_rows(void)
{
    char *name = sqlite3_mprintf("%s/calls.db", lz_setting("folder"));
    sqlite3 *database = NULL;
    sqlite3_stmt *insert = NULL;
    const int opened = sqlite3_open(name, &database);
    sqlite3_free(name);
    require(database, opened == SQLITE_OK && sqlite3_busy_timeout(database, PATIENCE_MS) == SQLITE_OK &&
                          sqlite3_exec(database,
                                       "pragma synchronous = off; begin immediate;"
                                       "create table if not exists calls (pid, thread, name, result, path)",
                                       NULL, NULL, NULL) == SQLITE_OK &&
                          sqlite3_prepare_v2(database, "insert into calls values (?, ?, ?, ?, ?)", -1,
                                             &insert, NULL) == SQLITE_OK);
    sqlite3_bind_int(insert, 1, getpid());
    for (const struct row *row = rows; row < rows + row_count; row++) {
        sqlite3_bind_int64(insert, 2, (sqlite3_int64)row->thread);
        sqlite3_bind_text(insert, 3, lz_call_name(row->number), -1, SQLITE_STATIC);
        sqlite3_bind_int64(insert, 4, row->result);
        sqlite3_bind_text(insert, 5, row->path, -1, SQLITE_STATIC);
        require(database, sqlite3_step(insert) == SQLITE_DONE && sqlite3_reset(insert) == SQLITE_OK);
    }
    sqlite3_finalize(insert);
    require(database, sqlite3_exec(database, "commit", NULL, NULL, NULL) == SQLITE_OK);
    sqlite3_close(database);
    forget_rows();
}

static const char *start(const char *program)
{
    (void)program;
    if (lz_setting("folder") == NULL)
        return "it needs folder=PATH";
    mkdir(lz_setting("folder"), 0700);
    return NULL;
}

static void after(struct lz_call *call)
{
    char *path = lz_path(0) != NULL ? strdup(lz_path(0)) : NULL;
    pthread_mutex_lock(&lock);
    rows[row_count++] = (struct row){lz_thread_id(), call->number, call->result, path};
    if (row_count == BATCH)
        write_rows();
    pthread_mutex_unlock(&lock);
}

static void finish(const char *program)
{
    (void)program;
    pthread_mutex_lock(&lock);
    write_rows();
    pthread_mutex_unlock(&lock);
}

static void event(enum lz_event what, int32_t value)
{
    (void)value;
    if (what == LZ_FORK) /* these are the parent's to write */
        forget_rows();
    else if (what == LZ_EXIT)
        finish(NULL);
}

const struct lz_plugin lz_plugin = {
    .version = LZ_PLUGIN_VERSION,
    .calls = "all",
    .start = start,
    .after = after,
    .event = event,
    .files = "folder",
    .exec = finish,
};
