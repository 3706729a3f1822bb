pure_layer(abi buffers.c syscall_table.c)
