#include "core/lower/onnx/onnx.h"

#include "core/base/text.h"
#include "core/lower/input_shapes.h"
#include "core/lower/onnx/reader.h"
#include "core/lower/onnx/registry.h"
#include "core/lower/onnx/scope.h"
#include "core/lower/onnx/tensor_reader.h"

#include <fmt/format.h>

#include <algorithm>

namespace circlet {
namespace {

constexpr std::int64_t newestKnownOpset = 23;

Lowered lowerProgram(const lower::onnx::Program& program, const LoweringOptions& options) {
    LoweringSession session(options, fmt::format("ONNX opset {}", program.opset));
    if (program.opset > newestKnownOpset) {
        session.note(fmt::format("The model has opset {}; its operators are read as those of opset {}.",
                                 program.opset, newestKnownOpset));
    }
    lower::onnx::Context context{session, program};
    lower::onnx::Scope(context).lowerMain();
    return session.finish();
}

void fixInputShapes(lower::onnx::Graph& graph, const std::map<std::string, Shape>& requests) {
    std::vector<SourceValue> inputs;
    for (const lower::onnx::ValueInfo& input : graph.inputs) {
        if (std::ranges::count(graph.initializers, input.name, &lower::onnx::Constant::name) == 0) {
            inputs.push_back({input.name, input.dims ? std::optional(TensorType::FLOAT32) : std::nullopt,
                              input.dims.value_or(Shape())});
        }
    }
    for (const auto& [name, shape] : lower::shapesByName(inputs, requests)) {
        std::ranges::find(graph.inputs, name, &lower::onnx::ValueInfo::name)->dims = shape;
    }
}

} // namespace

Lowered lowerOnnx(const std::string& path, const LoweringOptions& options) {
    options.progress.report("Reading", 0);
    try {
        lower::onnx::Program program = lower::onnx::readProgram(path);
        fixInputShapes(program.graph, options.choices.inputShapes);
        const auto isOwn = [](const lower::onnx::OnnxNode& node) {
            return node.kind.find('.') == std::string::npos;
        };
        if (program.opset < 1 && std::ranges::any_of(program.graph.nodes, isOwn)) {
            fail<FileError>("it does not say which opset it has");
        }
        return lowerProgram(program, options);
    } catch (const FileError& error) {
        fail<FileError>("{}: {}", printable(path), error.what());
    }
}

Array readOnnxTensor(const std::string& path) {
    lower::onnx::TensorReader reader(path);
    try {
        return reader.read(reader.content()).values();
    } catch (const Error& error) {
        fail<FileError>("{} is no ONNX tensor of numbers: {}", printable(path), error.what());
    }
}

std::string onnxOperatorTable() {
    return lower::onnx::Registry::instance().asMarkdown();
}

} // namespace circlet
