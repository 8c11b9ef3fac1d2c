circlet_module(importer USES findings)
