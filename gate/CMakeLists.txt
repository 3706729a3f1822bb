monitor_layer(gate access.S backend_seccomp.c backend_sud.c call.c domain_switch.S kernel.S gate.S program.c side_thread.c thread.c vector.c)
