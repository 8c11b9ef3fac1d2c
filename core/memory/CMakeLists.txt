circlet_module(memory USES ops formats)
