circlet_module(lower USES passes LINKS flatbuffers::flatbuffers nlohmann_json::nlohmann_json)
