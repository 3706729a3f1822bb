# An Ed25519 signer in a domain. See docs/domains.md.
INCLUDE ?= ../../include
CFLAGS ?= -O2 -Wall -Wextra

all: signer.so server server-plain seed.bin

# Without --exclude-libs, each function of libsodium would be an entry point.
signer.so: signer.c support.c signer.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -shared -fPIC -nostdlib -fno-stack-protector -o $@ signer.c support.c \
		-l:libsodium.a -Wl,--exclude-libs,ALL

server: server.c signer.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -o $@ server.c

server-plain: server.c signer.h
	$(CC) $(CFLAGS) -DPLAIN -o $@ server.c -l:libsodium.a

seed.bin:
	umask 077 && head -c 32 /dev/urandom >$@
