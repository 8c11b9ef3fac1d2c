circlet_module(edit USES builder formats LINKS ${RE2_LIBRARY} flatbuffers::flatbuffers)
