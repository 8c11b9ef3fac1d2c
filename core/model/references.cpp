#include "core/model/references.h"

#include "core/model/model.h"

namespace circlet {
namespace {

template <class T>
void mapEach(std::vector<T>& references, const std::function<T(T)>& map) {
    for (T& reference : references) {
        reference = map(reference);
    }
}

/// The fields that hold subgraph indices.
std::vector<std::reference_wrapper<const schema::Field>> callFields(const Options& options) {
    std::vector<std::reference_wrapper<const schema::Field>> fields;
    if (options) {
        for (const schema::Field& field : options.table()->fields) {
            if (field.refersTo == schema::Reference::Subgraph) {
                fields.emplace_back(field);
            }
        }
    }
    return fields;
}

void mapCalls(Options& options, const ReferenceMap& map) {
    for (const schema::Field& field : callFields(options)) {
        if (const auto* index = options.value(field).get<std::int64_t>()) {
            options.set(field, map.subgraph(*index));
        } else if (const auto* stored = options.value(field).get<FieldValue::Integers>()) {
            FieldValue::Integers indices = *stored;
            mapEach(indices, map.subgraph);
            options.set(field, std::move(indices));
        }
    }
}

void appendCalls(const Options& options, std::vector<std::int64_t>& calls) {
    for (const schema::Field& field : callFields(options)) {
        if (const auto* index = options.value(field).get<std::int64_t>()) {
            calls.push_back(*index);
        } else if (const auto* indices = options.value(field).get<FieldValue::Integers>()) {
            calls.insert(calls.end(), indices->begin(), indices->end());
        }
    }
}

} // namespace

std::vector<std::int64_t> calledSubgraphs(const Operator& op) {
    std::vector<std::int64_t> calls;
    appendCalls(op.options, calls);
    appendCalls(op.extras().secondOptions, calls);
    return calls;
}

Operator mapReferences(Operator op, const ReferenceMap& map) {
    op.code = map.code(op.code);
    mapEach(op.inputs, map.tensor);
    mapEach(op.outputs, map.tensor);
    mapCalls(op.options, map);
    if (op.hasExtras()) {
        mapEach(op.editExtras().intermediates, map.tensor);
        mapCalls(op.editExtras().secondOptions, map);
    }
    return op;
}

Tensor mapReferences(Tensor tensor, const ReferenceMap& map) {
    tensor.buffer = map.buffer(tensor.buffer);
    if (tensor.quantization && tensor.quantization->details.kind != QuantizationDetails::Kind::None) {
        QuantizationDetails& details = tensor.quantization.edit().details;
        details.scales = map.tensor(details.scales);
        details.zeroPoints = map.tensor(details.zeroPoints);
    }
    return tensor;
}

Subgraph mapReferences(Subgraph subgraph, const ReferenceMap& map) {
    mapEach(subgraph.inputs, map.tensor);
    mapEach(subgraph.outputs, map.tensor);
    return subgraph;
}

Signature mapReferences(Signature signature, const ReferenceMap& map) {
    signature.subgraph = map.subgraph(signature.subgraph);
    for (auto* entries : {&signature.inputs, &signature.outputs}) {
        for (SignatureEntry& entry : *entries) {
            entry.tensor = map.tensor(entry.tensor);
        }
    }
    return signature;
}

ModelInfo mapReferences(ModelInfo info, const ReferenceMap& map) {
    mapEach(info.metadataBuffers, map.buffer);
    for (Metadata& entry : info.metadata) {
        entry.buffer = map.buffer(entry.buffer);
    }
    for (Signature& signature : info.signatures) {
        signature = mapReferences(std::move(signature), map);
    }
    return info;
}

} // namespace circlet
