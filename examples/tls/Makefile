# nginx with its TLS key in a domain. See docs/domains.md.
INCLUDE ?= ../../include
LZBOX_CC_PATH ?= lzbox-cc
CFLAGS ?= -O2 -Wall -Wextra

all: key.so engine.so certificate.pem run

key.so: key.c key.h
	$(LZBOX_CC_PATH) $(CFLAGS) -o $@ key.c -l:libcrypto.a

engine.so: engine.c key.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -shared -fPIC -o $@ engine.c -lcrypto

# This makes key.pem too.
certificate.pem:
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -keyout key.pem -out $@ -days 365 \
		-subj /CN=lzbox-example -addext subjectAltName=IP:127.0.0.1

run:
	mkdir $@
