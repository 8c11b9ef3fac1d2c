circlet_module(syntax USES model)
