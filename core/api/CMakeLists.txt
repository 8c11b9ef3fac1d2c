circlet_module(api USES recipes)
