# Debian's expat in a confined domain. See docs/domains.md.
INCLUDE ?= ../../include
LZBOX_CC_PATH ?= lzbox-cc
CFLAGS ?= -O2 -Wall -Wextra

all: parser.so reader reader-plain attack-reader.xml attack-reader-plain.xml

parser.so: summary.c summary.h
	$(LZBOX_CC_PATH) $(CFLAGS) -o $@ summary.c -l:libexpat.a

# With -no-pie an attack needs no leak of an address.
reader: main.c confined.h summary.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -no-pie -o $@ main.c

reader-plain: main.c summary.c confined.h summary.h
	$(CC) $(CFLAGS) -I$(INCLUDE) -no-pie -DPLAIN -o $@ main.c summary.c -l:libexpat.a

# An icon of 32 bytes, and then the address of give_away in that build, lowest byte first.
attack-%.xml: %
	printf '<icon pixels="%064d%s"/>\n' 0 $$(nm $< | sed -n 's/ t give_away$$//p' | fold -w2 | tac | tr -d '\n') >$@
