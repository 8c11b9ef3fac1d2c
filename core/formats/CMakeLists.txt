circlet_module(formats USES model LINKS flatbuffers::flatbuffers nlohmann_json::nlohmann_json PkgConfig::Zip PkgConfig::Hdf5)
