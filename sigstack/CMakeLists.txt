monitor_layer(sigstack action.c altstack.c arrive.c deliver.c entry.S frame.c mask.c)
