circlet_module(partition USES verify)
