circlet_module(scene USES ops layout)
