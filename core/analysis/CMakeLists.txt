circlet_module(analysis USES verify)
