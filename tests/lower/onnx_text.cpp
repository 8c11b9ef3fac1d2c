#include "tests/lower/onnx_text.h"

#include "core/base/error.h"

#include <onnx/defs/parser.h>

#include <map>

namespace circlet::test {

std::string onnxFromText(int opset, const std::string& graph,
                         const std::map<std::string, std::string>& externalData,
                         const std::string& producer) {
    const std::string text =
        fmt::format("<ir_version: 8, opset_import: [\"\" : {}, \"local\" : 1]> {}", opset, graph);
    onnx::ModelProto model;
    if (const onnx::Common::Status status = onnx::OnnxParser::Parse(model, text.c_str()); !status.IsOK()) {
        fail("{}", status.ErrorMessage());
    }
    model.set_producer_name(producer);
    for (onnx::TensorProto& tensor : *model.mutable_graph()->mutable_initializer()) {
        for (const auto& [key, value] : externalData) {
            tensor.clear_float_data();
            tensor.set_data_location(onnx::TensorProto::EXTERNAL);
            onnx::StringStringEntryProto* entry = tensor.add_external_data();
            entry->set_key(key);
            entry->set_value(value);
        }
    }
    return model.SerializeAsString();
}

} // namespace circlet::test
