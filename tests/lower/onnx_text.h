#pragma once

#include <map>
#include <string>

namespace circlet::test {

/// An ONNX file made by ONNX's own library from its text syntax. `graph` is such as
/// "g (float[2] x) => (float[2] y) { y = Relu(x) }", and functions of the domain "local" may follow it.
/// Every initializer gets the entries of `externalData`, if there are any, in the place of its values.
std::string onnxFromText(int opset, const std::string& graph,
                         const std::map<std::string, std::string>& externalData = {},
                         const std::string& producer = {});

} // namespace circlet::test
