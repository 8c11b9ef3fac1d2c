circlet_tests(USES files LINKS onnx onnx_proto protobuf::libprotobuf)
