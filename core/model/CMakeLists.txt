circlet_module(model USES schema)
