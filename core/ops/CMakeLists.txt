circlet_module(ops USES model LINKS flatbuffers::flatbuffers)
