circlet_module(edit USES builder formats memory run search LINKS flatbuffers::flatbuffers)
