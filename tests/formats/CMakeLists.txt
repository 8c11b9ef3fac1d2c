circlet_tests(USES formats builder LINKS flatbuffers::flatbuffers)
