circlet_module(edit USES builder formats run LINKS ${RE2_LIBRARY} flatbuffers::flatbuffers)
