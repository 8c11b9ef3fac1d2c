circlet_module(passes USES analysis)
