circlet_module(passes USES verify analysis)
