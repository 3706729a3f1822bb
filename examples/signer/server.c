/*
 * Usage: server PORT SEED_FILE
 * Signs on 127.0.0.1, and has bugs on purpose. A connection sends one line and gets one answer:
 *
 *     key           the public key                    echo N TEXT   N bytes of TEXT, and N is not checked
 *     sign TEXT     its signature                     sweep         all memory that the server can read
 *     seed          the seed file, if it can be read
 *
 * With -DPLAIN it holds the key itself. Otherwise it leaves that to the domain `signer`.
 */
#include "signer.h"

#include <arpa/inet.h>
#include <err.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { PAGE_SIZE = 4096 };

static struct {
    char request[MESSAGE_MAX];
    uint8_t secret_key[2 * SEED_SIZE]; /* stays empty where there is a domain */
} state;

static ssize_t read_seed(const char *path, uint8_t *seed)
{
    const int fd = open(path, O_RDONLY);
    if (fd < 0)
        return -1;
    const ssize_t size = read(fd, seed, SEED_SIZE);
    close(fd);
    return size;
}

#ifdef PLAIN
#include <sodium/crypto_sign_ed25519.h>

static void set_up(const char *path)
{
    uint8_t seed[SEED_SIZE];
    uint8_t public_key[PUBLIC_KEY_SIZE];
    if (read_seed(path, seed) != SEED_SIZE ||
        crypto_sign_ed25519_seed_keypair(public_key, state.secret_key, seed))
        errx(1, "no seed in %s", path);
}

long signer_public_key(uint8_t *key)
{
    return crypto_sign_ed25519_sk_to_pk(key, state.secret_key);
}

long signer_sign(uint8_t *signature, const uint8_t *message, size_t size)
{
    return crypto_sign_ed25519_detached(signature, NULL, message, size, state.secret_key);
}
#else
#include <lzbox/domain.h>

static long public_key_entry, sign_entry;

static void set_up(const char *path)
{
    (void)path;
    public_key_entry = lz_domain_find("signer", "signer_public_key");
    sign_entry = lz_domain_find("signer", "signer_sign");
    if (public_key_entry < 0 || sign_entry < 0)
        errx(1, "no domain 'signer': run this with lzbox --profile ./profile.yaml");
}

long signer_public_key(uint8_t *key)
{
    return lz_domain_call(public_key_entry, (long)key, 0, 0, 0);
}

long signer_sign(uint8_t *signature, const uint8_t *message, size_t size)
{
    return lz_domain_call(sign_entry, (long)signature, (long)message, (long)size, 0);
}
#endif

/* `write` fails on a page that the server cannot read. */
static void sweep(int client)
{
    FILE *maps = fopen("/proc/self/maps", "r");
    if (maps == NULL)
        err(1, "/proc/self/maps");
    for (char line[512]; fgets(line, sizeof line, maps) != NULL;) {
        char *rest = NULL;
        uintptr_t page = strtoul(line, &rest, 16);
        for (const uintptr_t end = strtoul(rest + 1, NULL, 16); page < end; page += PAGE_SIZE)
            if (write(client, (const void *)page, PAGE_SIZE) < 0)
                continue;
    }
    fclose(maps);
}

static ssize_t answer(int client, const char *request, const char *seed_path)
{
    uint8_t bytes[SIGNATURE_SIZE];
    if (strcmp(request, "key") == 0 && signer_public_key(bytes) == 0)
        return write(client, bytes, PUBLIC_KEY_SIZE);
    if (strncmp(request, "sign ", 5) == 0 &&
        signer_sign(bytes, (const uint8_t *)request + 5, strlen(request + 5)) == 0)
        return write(client, bytes, SIGNATURE_SIZE);
    if (strncmp(request, "echo ", 5) == 0) {
        char *text = NULL;
        const size_t size = strtoul(request + 5, &text, 10);
        return write(client, text + 1, size); /* the over-read */
    }
    if (strcmp(request, "seed") == 0 && read_seed(seed_path, bytes) == SEED_SIZE)
        return write(client, bytes, SEED_SIZE);
    if (strcmp(request, "sweep") == 0)
        sweep(client);
    return 0;
}

static void serve(int client, const char *seed_path)
{
    size_t size = 0;
    while (size < sizeof state.request - 1 && read(client, state.request + size, 1) == 1 &&
           state.request[size] != '\n')
        size++;
    state.request[size] = '\0';
    if (answer(client, state.request, seed_path) < 0)
        warn("answering");
}

int main(int argc, char **argv)
{
    if (argc != 3)
        errx(2, "usage: server PORT SEED_FILE");
    set_up(argv[2]);
    signal(SIGPIPE, SIG_IGN);
    const struct sockaddr_in address = {.sin_family = AF_INET,
                                        .sin_port = htons((uint16_t)strtoul(argv[1], NULL, 10)),
                                        .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    const int listener = socket(AF_INET, SOCK_STREAM, 0);
    if (listener < 0 || bind(listener, (const struct sockaddr *)&address, sizeof address) != 0 ||
        listen(listener, 8) != 0)
        err(1, "port %s", argv[1]);
    puts("listening");
    fflush(stdout);
    for (int client = 0; (client = accept(listener, NULL, NULL)) >= 0; close(client))
        serve(client, argv[2]);
    err(1, "accept");
}
