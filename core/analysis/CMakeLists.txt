circlet_module(analysis USES run edit)
