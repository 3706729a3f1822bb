#include "cli/supervisor/private_service.h"

#include <fts.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* The program may have left links, folders without permissions, and a tree past PATH_MAX. Root needs no
 * chmod, and must not follow a link that another user has put in a folder's place. */
static void remove_tree(char *top)
{
    FTS *tree = fts_open((char *[]){top, NULL}, FTS_PHYSICAL | FTS_XDEV | FTS_NOSTAT, NULL);
    for (const FTSENT *entry; tree != NULL && (entry = fts_read(tree)) != NULL;) {
        if (entry->fts_info != FTS_D)
            remove(entry->fts_accpath);
        else if (geteuid() != 0)
            chmod(entry->fts_accpath, S_IRWXU);
    }
    if (tree != NULL)
        fts_close(tree);
}

void private_folders_remove(void *rules)
{
    const private_list *folders = &((const struct rules *)rules)->privates;
    for (size_t i = 0; i < folders->count; i++)
        if (folders->items[i].holder != NULL)
            remove_tree(folders->items[i].holder);
}

bool private_service_add(struct context *context, struct rules *rules, service_list *services)
{
    if (rules->privates.count > 0)
        APPEND(context, services, (struct service){rules, .finish = private_folders_remove});
    return true;
}
