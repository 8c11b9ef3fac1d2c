circlet_module(lower USES builder run formats LINKS flatbuffers::flatbuffers nlohmann_json::nlohmann_json )
