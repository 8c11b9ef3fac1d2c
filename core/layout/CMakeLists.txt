circlet_module(layout USES base)
