circlet_module(verify USES edit targets)
