all: exception_from_handler origin/program

exception_from_handler: exception_from_handler.cc
	g++ -O1 -fnon-call-exceptions -o $@ $<

origin/lib/libwhere.so: origin_library.c
	mkdir -p $(@D)
	gcc -D_GNU_SOURCE -shared -fPIC -o $@ $<

origin/program: origin_program.c origin/lib/libwhere.so
	gcc -D_GNU_SOURCE -rdynamic -o $@ $< -Lorigin/lib -lwhere -Wl,-rpath,'$$ORIGIN/lib'
