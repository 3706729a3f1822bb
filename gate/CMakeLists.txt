monitor_layer(gate access.S backend_sud.c call.S gate.S program.c thread.c vector.c)
