circlet_module(edit USES builder formats run search LINKS flatbuffers::flatbuffers)
