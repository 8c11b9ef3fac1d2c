circlet_module(data USES analysis)
