circlet_module(edit USES builder formats LINKS PkgConfig::Re2 flatbuffers::flatbuffers)
