circlet_module(files USES passes lower)
