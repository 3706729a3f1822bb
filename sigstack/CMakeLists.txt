monitor_layer(sigstack action.c altstack.c arrive.c domain_switch.c domain_timer.c deliver.c entry.S frame.c mask.c reserved.c restart.c)
