// What the runtimes' loaders ask of tensors and metadata, at the modelled commit of ONE.
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/verify/problems.h"
#include "core/verify/rules.h"

namespace circlet::verifier {
namespace {

using enum TensorType;

bool hasType(Target target, TensorType type) {
    if (target == Target::Tflite) {
        return existsIn(Format::Tflite, type);
    }
    return target != Target::Onert ||
           TypeSet{FLOAT32, FLOAT16, INT8, UINT8, INT16, INT32, UINT32, INT64, BOOL, GGML_Q4_0, GGML_Q8_0}
               .contains(type);
}

void checkQuantizationForOnert(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const Quantization& quantization = *tensor.quantization;
    if (quantization.details.kind == QuantizationDetails::Kind::Custom) {
        problems.error("target-quantization", placeOf(model, id, "quantization"),
                       "{} has custom quantisation, which onert cannot read", labelOf(model, id));
    } else if (tensor.type == INT16 &&
               std::ranges::any_of(quantization.zeroPoint, [](std::int64_t zero) { return zero != 0; })) {
        problems.error("target-quantization", placeOf(model, id, "zero_point"),
                       "{} is INT16 with a zero point; onert needs zero points of 0", labelOf(model, id));
    }
}

void checkTensorForOnert(const Model& model, TensorId id, Problems& problems) {
    const Tensor& tensor = model.tensor(id);
    const auto isWide = [](const SparseLevel& level) {
        return level.indices.width == SparseIndices::Width::Int32;
    };
    if (model.contains(tensor.buffer) &&
        model.buffer(tensor.buffer).placement == Placement::AfterFlatBuffer) {
        problems.error("target-data", placeOf(model, id, "buffer"),
                       "the data of {} lies after the FlatBuffer, where onert does not look",
                       labelOf(model, id));
    }
    if (tensor.sparsity && std::ranges::any_of(tensor.sparsity->levels, isWide)) {
        problems.error("target-data", placeOf(model, id, "sparsity"),
                       "{} has sparse indices of 32 bits; onert needs 8 or 16", labelOf(model, id));
    }
    static const schema::Table& fields = schema::table("Tensor");
    if (tensor.name.empty() && !tensor.emptySlots.has(fields.find("name")->slot)) {
        problems.error("target-data", placeOf(model, id, "name"), "{} has no name field, which crashes onert",
                       labelOf(model, id));
    }
    if (tensor.shapeSignature.empty() && !tensor.shape.empty() &&
        tensor.emptySlots.has(fields.find("shape_signature")->slot)) {
        problems.error("target-shape", placeOf(model, id, "shape_signature"),
                       "{} has an empty shape_signature, so onert takes it for a scalar", labelOf(model, id));
    }
    if (tensor.quantization) {
        checkQuantizationForOnert(model, id, problems);
    }
}

} // namespace

void checkModelFor(Target target, const Model& model, std::vector<Diagnostic>& into) {
    if (target != Target::Onert) {
        return;
    }
    const std::vector<Metadata>& entries = model.info().metadata;
    for (std::size_t index = 0; index < entries.size(); ++index) {
        const BufferId id = entries[index].buffer;
        if (model.contains(id) && model.buffer(id).placement != Placement::Inline) {
            Problems(into, target)
                .error("target-metadata", {.field = fmt::format("metadata[{}]", index)},
                       "metadata {} has no data inside the FlatBuffer, so onert refuses the file",
                       inQuotes(entries[index].name));
        }
    }
}

void checkTensorFor(Target target, const Model& model, TensorId id, std::vector<Diagnostic>& into) {
    if (target != Target::Onert && target != Target::Tflite) {
        return;
    }
    Problems problems(into, target);
    const TensorType type = model.tensor(id).type;
    if (existsIn(model.format(), type) && !hasType(target, type)) {
        problems.error("target-type", placeOf(model, id, "type"), "{} is {}, a type that {} lacks",
                       labelOf(model, id), nameOf(type), labelOf(target));
    }
    if (target == Target::Onert) {
        checkTensorForOnert(model, id, problems);
    }
}

} // namespace circlet::verifier
