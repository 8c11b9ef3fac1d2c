// TensorFlow Lite's interpreter with its built-in kernels and no delegate: what its loader asks, and which
// operators it has. The limits of the kernels are in the folder tflite.
#include "core/base/text.h"
#include "core/formats/metadata/references.h"
#include "core/targets/builtin/tflite/kernels.h"
#include "core/targets/builtin/tflite/versions.h"

namespace circlet::targets {
namespace {

using namespace lite;
using namespace verifier;
using enum TensorType;

void checkChannelAxis(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    // With several scales and dimensions, this is wrong for everybody.
    if (!tensor.isQuantized() || (tensor.shape.size() > 1 && tensor.quantization->scale.size() > 1)) {
        return;
    }
    const int axis = tensor.quantization->quantizedDimension;
    if (axis < 0 || (!tensor.shape.empty() && axis >= std::ssize(tensor.shape))) {
        Diagnostic& problem =
            problems.error(Code::TARGET_QUANTIZATION, placeOf(model, id, "quantized_dimension"),
                           "quantized_dimension of {} is {}; TFLite needs one from 0 to below its rank, {}",
                           labelOf(model, id), axis, tensor.shape.size());
        setValues(problem, std::to_string(axis), "0");
        problem.remedy.value = FieldValue(0);
    }
}

void checkStorage(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    if (tensor.isVariable && !model.data(id).empty()) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, "buffer"),
                   "{} is a variable with data; TFLite needs one without, and starts it at zero",
                   labelOf(model, id))
            .notes = {"remove the data, or keep the state in a resource variable, which CALL_ONCE can fill"};
    } else if (model.isConstant(id) &&
               (tensor.compression != CompressionType::NONE || formats::hasLookupTable(model, id))) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, "buffer"),
                   "the data of {} is compressed, which TFLite cannot read", labelOf(model, id))
            .notes = {"use the model as it was before it was compressed"};
    }
}

/// What came after the judged release.
void checkNewerStorage(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    using Kind = QuantizationDetails::Kind;
    const Kind kind = tensor.quantization ? tensor.quantization->details.kind : Kind::None;
    if (kind != Kind::None && kind != Kind::Custom) {
        problems
            .warning(Code::TARGET_QUANTIZATION, placeOf(model, id, "quantization"),
                     "{} is quantised in blocks, but TFLite {} does not read their scales",
                     labelOf(model, id), shortName(judgedRuntime))
            .notes = {"use a later runtime, or quantise with one scale for each channel"};
    }
    if (tensor.externalBuffer != 0) {
        problems
            .error(Code::TARGET_DATA, placeOf(model, id, "buffer"),
                   "the data of {} lies in another file, where TFLite {} does not look", labelOf(model, id),
                   shortName(judgedRuntime))
            .notes = {"use a later runtime, or export the model with its weights inside"};
    }
}

void checkCustomOperator(Candidate& candidate) {
    const std::string_view code = candidate.model.customCode(candidate.op);
    const auto isOneOf = [&](std::initializer_list<std::string_view> codes) {
        return std::ranges::count(codes, code) != 0;
    };
    if (code.empty() ||
        isOneOf({"TFLite_Detection_PostProcess", "AudioSpectrogram", "Mfcc", "NumericVerify"})) {
        return;
    }
    const Place place = placeOf(candidate.model, candidate.id);
    const auto needs = [&](std::string_view delegate, std::string advice) {
        candidate.problems
            .warning(Code::TARGET_OPERATOR, place, "{} runs {} only with the {} delegate", candidate.who,
                     printable(code), delegate)
            .notes = {std::move(advice)};
    };
    if (code.starts_with("Flex")) {
        needs("Flex", "it is one of TensorFlow's own operators; link the library of \"select TensorFlow "
                      "operators\" into the program, or express it with built-in ones in the source");
    } else if (isOneOf({"Convolution2DTransposeBias", "MaxPoolingWithArgmax2D", "MaxUnpooling2D"})) {
        needs("XNNPACK", "it is one of MediaPipe's operators; leave the default delegate on");
    } else {
        candidate.problems
            .error(Code::TARGET_OPERATOR, place, "{} does not have the custom operator {}", candidate.who,
                   printable(code))
            .notes = {isOneOf({"edgetpu-custom-op", "ethos-u"})
                          ? "it holds code for an accelerator; without that, use the model as it was before "
                            "it was compiled"
                          : "register its kernel with the resolver's AddCustom, or express it with built-in "
                            "operators in the source"};
    }
}

/// In the place of the advice that all targets give.
void advise(Candidate& candidate) {
    for (Diagnostic& problem : candidate.problems.list()) {
        if (problem.target != Target::None && problem.notes.empty() &&
            problem.code == Code::TARGET_QUANTIZATION) {
            problem.notes = {"TensorFlow's converter keeps to this limit when it quantises the float model"};
        }
    }
}

TargetRecord judgedKernels() {
    TargetRecord target;
    addArithmeticLimits(target);
    addLayerLimits(target);
    addMovementLimits(target);
    target.limitEach({advise});
    return target;
}

TargetRecord release(const Runtime& runtime) {
    static const TargetRecord judged = judgedKernels();
    TargetRecord target{.takesFloat16Weights = true,
                        .types = {},
                        .tensorLimits = {checkChannelAxis, checkStorage},
                        .modelLimits = {std::bind_front(checkUnusedCodes, runtime)}};
    const bool isNewer = runtime >= Runtime{2, 20, 0};
    for (const TensorType type : TypeSet::any().members()) {
        const bool hasIt = existsIn(Format::Tflite, type) &&
                           (isNewer || !TypeSet{INT2, UINT4, FLOAT8_E4M3FN, FLOAT8_E5M2}.contains(type));
        target.types = hasIt ? target.types | type : target.types;
    }
    if (!isNewer) {
        target.tensorLimits.emplace_back(checkNewerStorage);
    }
    target.takesAllOf(Format::Tflite);
    std::erase_if(target.operators,
                  [](const auto& row) { return formats::versions::featuresOf(row.first).empty(); });
    for (auto& [opcode, limits] : target.operators) {
        limits = {inRuntime(runtime, judged.has(opcode) ? all(judged.operators.at(opcode)) : all({}))};
    }
    target.takes({Opcode::CUSTOM}, {checkCustomOperator});
    return target;
}

} // namespace

TargetRecord tflite() {
    TargetRecord target = release(judgedRuntime);
    target.name = "tflite";
    target.label = "TFLite";
    target.description = "TensorFlow Lite " + shortName(judgedRuntime);
    target.variant = [](std::string_view text) -> std::optional<TargetRecord> {
        const std::optional<Runtime> runtime = formats::versions::parseRuntime(text);
        // The table of versions starts there.
        if (runtime < Runtime{1, 5, 0}) {
            return std::nullopt;
        }
        TargetRecord other = release(*runtime);
        other.name = "tflite:" + shortName(*runtime);
        other.label = "TFLite " + shortName(*runtime);
        other.description = "TensorFlow Lite " + shortName(*runtime);
        return other;
    };
    return target;
}

} // namespace circlet::targets
