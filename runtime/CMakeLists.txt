monitor_layer(runtime format.c lock.c random.c string.c)
# Keeps the compiler from turning these loops into calls to themselves.
set_source_files_properties(string.c PROPERTIES COMPILE_OPTIONS -ffreestanding)
