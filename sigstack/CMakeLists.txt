monitor_layer(sigstack action.c altstack.c arrive.c crossing.c deliver.c entry.S frame.c mask.c)
