set(onnx onnx onnx_proto)
if(TARGET ONNX::onnx) # Newer releases give their targets a namespace.
    list(TRANSFORM onnx PREPEND ONNX::)
endif()
circlet_tests(USES files LINKS ${onnx} protobuf::libprotobuf)
