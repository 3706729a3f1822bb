pure_layer(abi syscall_table.c)
