circlet_module(lower USES builder run formats LINKS nlohmann_json::nlohmann_json onnx_proto protobuf::libprotobuf)
