pure_layer(policy family.c glob.c move.c network.c path.c valid.c walk.c)
