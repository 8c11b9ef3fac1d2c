circlet_module(targets USES importer syntax)
