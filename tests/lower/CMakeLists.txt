circlet_tests(USES workflow LINKS onnx onnx_proto protobuf::libprotobuf)
