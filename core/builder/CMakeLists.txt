circlet_module(builder USES ops)
