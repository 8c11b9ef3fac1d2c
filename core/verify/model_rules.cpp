// The rules about the model as a whole: its inputs and outputs, signatures, metadata and buffers.
#include "core/base/text.h"
#include "core/edit/quantized/encoding.h"
#include "core/edit/tidy.h"
#include "core/findings/problems.h"
#include "core/formats/metadata/references.h"
#include "core/verify/rules.h"

#include <set>
#include <unordered_set>

namespace circlet::verifier {
namespace {

void checkEnds(const Model& model, int subgraph, std::string_view side, const std::vector<TensorId>& ends,
               Problems& problems) {
    for (std::size_t position = 0; position < ends.size(); ++position) {
        if (!model.contains(ends[position])) {
            problems.outOfRange(Code::DANGLING_TENSOR,
                                {.subgraph = subgraph, .field = fmt::format("{}s", side)},
                                fmt::format("{} {} of sg:{} is tensor", side, position, subgraph),
                                model.indexOf(ends[position]), model.tensors(subgraph).size(), "tensor");
        }
    }
}

void checkInputsDiffer(const Model& model, int subgraph, Problems& problems) {
    std::unordered_set<TensorId> seen;
    for (const TensorId id : model.subgraph(subgraph).inputs) {
        if (model.contains(id) && !seen.insert(id).second) {
            problems.error(
                Code::DUPLICATE_INPUT, {.subgraph = subgraph, .tensor = id},
                "{} is listed more than once among the inputs of sg:{}; one tensor cannot hold two values",
                labelOf(model, id), subgraph);
        }
    }
}

/// A subgraph that an operator calls has to take all of that operator's arguments, so only those count
/// where a run starts.
void checkInputsAreRead(const Model& model, Problems& problems) {
    std::set<std::int64_t> entries{0};
    for (const Signature& signature : model.info().signatures) {
        entries.insert(signature.subgraph);
    }
    std::erase_if(entries, [&](std::int64_t index) { return !model.hasSubgraph(index); });
    for (const std::int64_t index : entries) {
        const auto subgraph = static_cast<int>(index);
        for (const TensorId id : model.subgraph(subgraph).inputs) {
            if (model.contains(id) && !isReadOrOutput(model, id)) {
                problems.warning(Code::UNUSED_INPUT, {.subgraph = subgraph, .tensor = id},
                                 "{} is an input of sg:{}, but nothing reads it", labelOf(model, id),
                                 subgraph);
            }
        }
    }
}

/// TensorFlow's converter has put conversions at the ends of a model, and left the signature where it was.
bool liesBehindConversion(const Model& model, TensorId id, bool isInput) {
    const auto converts = [&](OpId op) {
        return quantized::isConversion(model, op) &&
               (isInput ? model.isInput(model.op(op).input(0)) : model.isOutput(model.op(op).output()));
    };
    return isInput ? converts(model.producer(id))
                   : std::ranges::any_of(model.consumers(id), converts, &Use::op);
}

void checkSignatureSide(const Model& model, std::size_t index, bool inputs, Problems& problems) {
    const Signature& signature = model.info().signatures[index];
    const std::vector<SignatureEntry>& entries = inputs ? signature.inputs : signature.outputs;
    const std::string_view side = inputs ? "input" : "output";
    for (std::size_t position = 0; position < entries.size(); ++position) {
        const TensorId id = entries[position].tensor;
        if (model.contains(id) && (inputs ? model.isInput(id) : model.isOutput(id))) {
            continue;
        }
        const Place place{.subgraph = static_cast<int>(signature.subgraph),
                          .tensor = model.contains(id) ? id : TensorId(),
                          .field = fmt::format("signatures[{}].{}s[{}]", index, side, position)};
        const std::string found =
            model.contains(id) ? labelOf(model, id) : fmt::format("tensor {}", model.indexOf(id));
        Diagnostic& problem = problems.error(
            Code::SIGNATURE, place, "{} {} of signature {} is {}, which is not an {} of sg:{}", side,
            inQuotes(entries[position].alias), inQuotes(signature.key), found, side, signature.subgraph);
        setValues(problem, found, fmt::format("an {} of sg:{}", side, signature.subgraph));
        problem.severity = liesBehindConversion(model, id, inputs) ? Severity::Warning : Severity::Error;
    }
}

void checkSignatures(const Model& model, Problems& problems) {
    const std::vector<Signature>& signatures = model.info().signatures;
    std::unordered_set<std::string_view> keys;
    for (std::size_t index = 0; index < signatures.size(); ++index) {
        const Signature& signature = signatures[index];
        const Place place{.field = fmt::format("signatures[{}]", index)};
        if (!model.hasSubgraph(signature.subgraph)) {
            problems.outOfRange(Code::SIGNATURE, place,
                                fmt::format("signature {} is for subgraph", inQuotes(signature.key)),
                                signature.subgraph, std::size_t(model.subgraphCount()), "subgraph");
            continue;
        }
        if (!keys.insert(signature.key).second) {
            problems.warning(Code::DUPLICATE_NAME, place,
                             "two signatures have the key {}; only one can be called",
                             inQuotes(signature.key));
        }
        checkSignatureSide(model, index, true, problems);
        checkSignatureSide(model, index, false, problems);
    }
}

void checkMetadata(const Model& model, const MetadataHealth& health, Problems& problems) {
    const ModelInfo& info = model.info();
    const std::size_t buffers = model.buffers().size();
    for (std::size_t index = 0; index < info.metadata.size(); ++index) {
        const Metadata& entry = info.metadata[index];
        const Place place{.field = fmt::format("metadata[{}]", index)};
        if (!model.contains(entry.buffer)) {
            problems.outOfRange(Code::DANGLING_BUFFER, place,
                                fmt::format("metadata {} points at buffer", inQuotes(entry.name)),
                                model.indexOf(entry.buffer), buffers, "buffer");
        } else if (const auto& damage = health[index].damage) {
            problems.warning(Code::METADATA, place, "metadata {} is damaged: {}", inQuotes(entry.name),
                             printable(*damage));
        }
    }
    for (const BufferId id : info.metadataBuffers) {
        if (!model.contains(id)) {
            problems.outOfRange(Code::DANGLING_BUFFER, {.field = "metadata_buffer"},
                                "metadata_buffer lists buffer", model.indexOf(id), buffers, "buffer");
        }
    }
}

void checkBuffersAreUsed(const Model& model, Problems& problems) {
    std::vector<std::int64_t> unused;
    std::uint64_t bytes = 0;
    for (const BufferId id : model.buffers()) {
        if (formats::isUnused(model, id) && !model.buffer(id).data.empty()) {
            unused.push_back(model.indexOf(id));
            bytes += model.buffer(id).data.size();
        }
    }
    if (unused.size() == 1) {
        problems.note(Code::UNUSED_BUFFER, {.field = "buffers"}, "buffer {} holds {} that nothing points at",
                      unused[0], formatBytes(bytes));
    } else if (!unused.empty()) {
        problems.note(Code::UNUSED_BUFFER, {.field = "buffers"},
                      "{} buffers, from buffer {} on, hold {} that nothing points at", unused.size(),
                      unused[0], formatBytes(bytes));
    }
}

} // namespace

void checkModel(const Model& model, const MetadataHealth& metadata, std::vector<Diagnostic>& into) {
    Problems problems(into);
    if (model.subgraphCount() == 0) {
        setValues(problems.error(Code::NO_SUBGRAPH, {},
                                 "the model has no subgraph; subgraph 0 is where a run starts"),
                  "0", "1 or more");
    }
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        checkEnds(model, subgraph, "input", model.subgraph(subgraph).inputs, problems);
        checkEnds(model, subgraph, "output", model.subgraph(subgraph).outputs, problems);
        checkInputsDiffer(model, subgraph, problems);
    }
    checkInputsAreRead(model, problems);
    checkSignatures(model, problems);
    checkMetadata(model, metadata, problems);
    checkBuffersAreUsed(model, problems);
}

} // namespace circlet::verifier
