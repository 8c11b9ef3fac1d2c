// Compares two models by file indices, whatever their ids are.
#include "core/model/change_set.h"
#include "core/model/references.h"

#include <fmt/core.h>

namespace circlet {
namespace {

using Difference = std::optional<std::string>;

ReferenceMap toIndices(const Model& model) {
    const auto index = [&model](auto id) { return decltype(id)::dangling(model.indexOf(id)); };
    return {.tensor = index, .buffer = index, .code = index};
}

/// The name of the first field that is marked as differing.
Difference firstMarked(std::initializer_list<std::pair<const char*, bool>> fields) {
    for (const auto& [name, differs] : fields) {
        if (differs) {
            return name;
        }
    }
    return std::nullopt;
}

Difference fieldThatDiffers(const Tensor& a, const Tensor& b) {
    return firstMarked({{"name", a.name != b.name},
                        {"type", a.type != b.type},
                        {"shape", a.shape != b.shape || a.hasShape != b.hasShape},
                        {"shape_signature", a.shapeSignature != b.shapeSignature},
                        {"buffer", a.buffer != b.buffer},
                        {"quantization", a.quantization != b.quantization},
                        {"other fields", a != b}});
}

Difference fieldThatDiffers(const Operator& a, const Operator& b) {
    return firstMarked({{"opcode_index", a.code != b.code},
                        {"inputs", a.inputs != b.inputs},
                        {"outputs", a.outputs != b.outputs},
                        {"options", a.options != b.options},
                        {"other fields", a.extras() != b.extras()}});
}

Difference fieldThatDiffers(const ModelInfo& a, const ModelInfo& b) {
    return firstMarked({{"format", a.format != b.format},
                        {"description", a.description != b.description},
                        {"metadata", a.metadata != b.metadata || a.metadataBuffers != b.metadataBuffers},
                        {"signature_defs", a.signatures != b.signatures},
                        {"other fields of the model", a != b}});
}

template <class IdType, class Compare>
Difference compareLists(std::string_view kind, const IdList<IdType>& a, const IdList<IdType>& b,
                        Compare&& compare) {
    if (a.size() != b.size()) {
        return fmt::format("{} count: {} and {}", kind, a.size(), b.size());
    }
    for (std::size_t i = 0; i < a.size(); ++i) {
        if (const Difference field = compare(a[i], b[i])) {
            return fmt::format("{}:{} {}", kind, i, *field);
        }
    }
    return std::nullopt;
}

Difference compareSubgraphs(const Model& a, const Model& b, int index) {
    const ReferenceMap inA = toIndices(a);
    const ReferenceMap inB = toIndices(b);
    const auto compareTensors = [&](TensorId x, TensorId y) {
        return fieldThatDiffers(mapReferences(a.tensor(x), inA), mapReferences(b.tensor(y), inB));
    };
    const auto compareOperators = [&](OpId x, OpId y) {
        return fieldThatDiffers(mapReferences(a.op(x), inA), mapReferences(b.op(y), inB));
    };
    if (Difference found = compareLists("tensor", a.tensors(index), b.tensors(index), compareTensors)) {
        return found;
    }
    if (Difference found = compareLists("op", a.operators(index), b.operators(index), compareOperators)) {
        return found;
    }
    return firstMarked({{"name, inputs or outputs",
                         mapReferences(a.subgraph(index), inA) != mapReferences(b.subgraph(index), inB)}});
}

} // namespace

std::optional<std::string> firstDifference(const Model& a, const Model& b) {
    if (a.isSameValue(b)) {
        return std::nullopt;
    }
    if (a.subgraphCount() != b.subgraphCount()) {
        return fmt::format("subgraph count: {} and {}", a.subgraphCount(), b.subgraphCount());
    }
    for (int index = 0; index < a.subgraphCount(); ++index) {
        if (const Difference found = compareSubgraphs(a, b, index)) {
            return fmt::format("sg:{}/{}", index, *found);
        }
    }
    if (Difference found =
            fieldThatDiffers(mapReferences(a.info(), toIndices(a)), mapReferences(b.info(), toIndices(b)))) {
        return found;
    }
    const auto compareCodes = [&](CodeId x, CodeId y) {
        return firstMarked({{"fields", a.code(x) != b.code(y)}});
    };
    if (Difference found = compareLists("code", a.codes(), b.codes(), compareCodes)) {
        return found;
    }
    return compareLists("buffer", a.buffers(), b.buffers(), [&](BufferId x, BufferId y) {
        return firstMarked({{"data", a.buffer(x) != b.buffer(y)}});
    });
}

} // namespace circlet
