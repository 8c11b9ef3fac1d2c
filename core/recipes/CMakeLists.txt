circlet_module(recipes USES files data)
