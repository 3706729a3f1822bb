pure_layer(policy advice.c bpf.c call.c decide.c family.c glob.c move.c network.c path.c walk.c)
