circlet_module(edit USES builder formats)
