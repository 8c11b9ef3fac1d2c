// Fixes for tensors, for the flow between operators and for the model as a whole.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/ops/effects.h"
#include "core/ops/inference.h"
#include "core/verify/fixes/proposal.h"

#include <unordered_set>

namespace circlet::verifier {
namespace {

std::string setLine(const Proposal& proposal, std::string_view field, std::string_view value) {
    return fmt::format("set {}.{} {}", proposal.tensorName(), field, value);
}

// A tensor's own fields.

void makeNameUnique(Proposal& proposal) {
    const Model& model = proposal.model;
    const TensorId id = proposal.place.tensor;
    const std::string name = inQuotes(fmt::format(
        "{}_{}", proposal.tensor->name.empty() ? "tensor" : proposal.tensor->name, model.indexOf(id)));
    proposal.add(!model.isInput(id) && !model.isOutput(id), "Rename it to " + elided(name, 60),
                 {setLine(proposal, "name", name)});
}

void markDynamic(Proposal& proposal) {
    const Shape& shape = proposal.tensor->shape;
    if (std::ranges::min(shape) == dynamicDim) {
        proposal.addSafe("Move the -1 to shape_signature",
                         setLine(proposal, "shape", formatList(shape)) + " keep-shapes");
    }
}

void rewriteSignature(Proposal& proposal) {
    Shape signature = proposal.tensor->shape;
    for (std::size_t axis = 0; axis < std::min(signature.size(), proposal.tensor->shapeSignature.size());
         ++axis) {
        signature[axis] = proposal.tensor->shapeSignature[axis] == dynamicDim ? dynamicDim : signature[axis];
    }
    const std::string text = isStatic(signature) ? "none" : formatList(signature);
    // With another rank, nothing says which dimension was to be dynamic.
    const Shape& stored = proposal.tensor->shapeSignature;
    proposal.add(stored.size() == signature.size() || std::ranges::count(stored, dynamicDim) == 0,
                 "Set shape_signature to " + text,
                 {setLine(proposal, "shape_signature", text) + " keep-shapes"});
}

void completeFields(Proposal& proposal) {
    if (proposal.place.field == "name") {
        makeNameUnique(proposal);
    } else if (proposal.place.field == "shape_signature") {
        rewriteSignature(proposal);
    }
}

void writeInferredType(Proposal& proposal) {
    if (proposal.op == nullptr) {
        return;
    }
    const std::vector<TensorFacts> outputs = infer(proposal.model, proposal.place.op).outputs;
    const auto slot = std::size_t(proposal.place.output);
    const std::optional<TensorType> type = slot < outputs.size() ? outputs[slot].type : std::nullopt;
    if (type && existsIn(proposal.model.format(), *type)) {
        proposal.addSafe("Write the inferred type, " + nameOf(*type),
                         setLine(proposal, "type", nameOf(*type)));
    }
}

void narrowFloats(Proposal& proposal) {
    if (proposal.tensor->type == TensorType::FLOAT64 &&
        proposal.model.producers(proposal.place.tensor).empty()) {
        proposal.offer("Make it FLOAT32 and carry that downstream", setLine(proposal, "type", "FLOAT32"));
    }
}

void dropData(Proposal& proposal) {
    const TensorId id = proposal.place.tensor;
    if (proposal.model.isInput(id) || proposal.op != nullptr || proposal.tensor->isVariable) {
        proposal.add(proposal.model.data(id).empty(), "Point it at the empty buffer",
                     {setLine(proposal, "data", "none")});
    }
}

void fitData(Proposal& proposal) {
    constexpr std::int64_t mostPadding = std::int64_t{1} << 30;
    const auto count = elementCount(proposal.tensor->shape);
    const auto needed = count ? storageSize(proposal.tensor->type, *count) : std::nullopt;
    const auto size = std::int64_t(proposal.model.data(proposal.place.tensor).size());
    if (needed && *needed - size < mostPadding) {
        proposal.offer(fmt::format("{} {}", *needed < size ? "Cut the data to" : "Pad the data with zeros to",
                                   counted(*needed, "byte")),
                       "fit-data " + proposal.tensorName());
    }
}

// Quantisation.

void pairZeroPoints(Proposal& proposal) {
    if (!proposal.tensor->isQuantized() || proposal.place.field != "zero_point") {
        return;
    }
    const Quantization& quantization = *proposal.tensor->quantization;
    const std::vector<std::int64_t>& zeros = quantization.zeroPoint;
    if (std::ranges::adjacent_find(zeros, std::not_equal_to()) == zeros.end()) {
        const std::vector<std::int64_t> paired(quantization.scale.size(), zeros.empty() ? 0 : zeros[0]);
        // One scale beside several zero points may be all that is left of a scale for each channel.
        proposal.add(!zeros.empty() && paired.size() > 1,
                     fmt::format("Give each scale the zero point {}", paired[0]),
                     {setLine(proposal, "zero_point", formatList(paired))});
    }
}

void findChannelAxis(Proposal& proposal) {
    const Shape& shape = proposal.tensor->shape;
    const std::int64_t count =
        proposal.tensor->isQuantized() ? std::ssize(proposal.tensor->quantization->scale) : 0;
    if (proposal.place.field != "zero_point" && count > 1 && std::ranges::count(shape, count) == 1) {
        const std::string axis = std::to_string(std::ranges::find(shape, count) - shape.begin());
        proposal.offer("Set quantized_dimension to " + axis, setLine(proposal, "quantized_dimension", axis));
    }
}

void requantizeBias(Proposal& proposal) {
    const Tensor* input = proposal.input(std::size_t(proposal.definition->slotOf(Role::Data)));
    const Tensor* weights = proposal.input(std::size_t(proposal.definition->slotOf(Role::Weights)));
    if (input == nullptr || weights == nullptr || !input->isQuantized() || !weights->isQuantized()) {
        return;
    }
    std::vector<std::string> scales;
    for (const float scale : weights->quantization->scale) {
        scales.push_back(formatNumber(scale * input->quantization->scale[0]));
    }
    const std::string line = fmt::format("set {}.scale [{}]", proposal.inputName(), joined(scales, ", "));
    proposal.offer("Quantise the bias again, keeping its real values", line + " keep-values");
    proposal.offer("Write the scale that kernels assume, keeping the stored values", line);
}

// Flow.

void sortOperators(Proposal& proposal) {
    proposal.addSafe("Sort the operators", fmt::format("sort sg:{}", proposal.place.subgraph));
}

void pruneOperators(Proposal& proposal) {
    proposal.addSafe("Remove what no output depends on", fmt::format("prune sg:{}", proposal.place.subgraph));
}

void removeTensor(Proposal& proposal) {
    if (!proposal.model.isReferenced(proposal.place.tensor)) {
        proposal.addSafe("Remove the tensor", "delete " + proposal.tensorName());
    }
}

void removeInput(Proposal& proposal) {
    proposal.offer("Remove the input", "delete " + proposal.tensorName());
}

void giveValue(Proposal& proposal) {
    proposal.offer("Make it an input of the subgraph", "mark-input " + proposal.tensorName());
    if (proposal.model.consumers(proposal.place.tensor).empty()) {
        proposal.offer("Drop it from the outputs", "unmark-output " + proposal.tensorName());
    }
}

void dropSecondProducer(Proposal& proposal) {
    const std::vector<Object>& related = proposal.diagnostic.related;
    if (related.empty() || !proposal.model.contains(related[0].op) || related[0].op == proposal.place.op) {
        return;
    }
    const Operator& second = proposal.model.op(related[0].op);
    const Operator& first = *proposal.op;
    const bool isCopy = first.code == second.code && first.inputs == second.inputs &&
                        first.outputs == second.outputs && first.options == second.options &&
                        first.extras() == second.extras();
    const std::string name = proposal.referenceTo(related[0]);
    proposal.add(isCopy && isPureFunction(proposal.model, proposal.place.op),
                 fmt::format("Delete {}{}", objectName(proposal.model, related[0]),
                             isCopy ? ", which repeats the first" : ""),
                 {fmt::format("set {}.outputs [] keep-shapes", name), "delete " + name});
}

// The model.

void tidyEnds(Proposal& proposal) {
    const Place& place = proposal.place;
    const bool isRepeat = proposal.diagnostic.code == "duplicate-input";
    if (proposal.op != nullptr || !(isRepeat || isOneOf(place.field, {"inputs", "outputs"}))) {
        return;
    }
    const bool inputs = place.field != "outputs";
    const Subgraph& subgraph = proposal.model.subgraph(place.subgraph);
    std::vector<TensorId> ends = inputs ? subgraph.inputs : subgraph.outputs;
    std::unordered_set<TensorId> seen;
    std::erase_if(ends, [&](TensorId id) {
        return !proposal.model.contains(id) || (inputs && !seen.insert(id).second);
    });
    proposal.offer(
        isRepeat ? "List it once" : "Drop the reference",
        fmt::format("set sg:{}.{} {}", place.subgraph, inputs ? "inputs" : "outputs", proposal.listOf(ends)));
}

/// `["name"]` for the entry at this position, or nothing if another has its name.
template <class Entry>
std::optional<std::string> stepByName(const std::vector<Entry>& entries, std::string Entry::*key,
                                      std::size_t index) {
    const std::string& name = entries[index].*key;
    return std::ranges::count(entries, name, key) == 1 ? std::optional('[' + inQuotes(name) + ']')
                                                       : std::nullopt;
}

/// `signatures[0].inputs[2]` as `signatures["key"].inputs["alias"]`, if those names are unique.
std::optional<std::string> pathByNames(const ModelInfo& info, std::string_view field) {
    const auto indexAfter = [&](std::size_t bracket) {
        return std::size_t(
            parseInteger(field.substr(bracket + 1, field.find(']', bracket) - bracket - 1)).value_or(0));
    };
    const std::size_t index = indexAfter(field.find('['));
    if (field.starts_with("metadata")) {
        const auto step = stepByName(info.metadata, &Metadata::name, index);
        return step ? "metadata" + *step : step;
    }
    const auto step = stepByName(info.signatures, &Signature::key, index);
    if (!step || field.find('.') == std::string_view::npos) {
        return step ? "signatures" + *step : step;
    }
    const bool isInput = field.find(".inputs") != std::string_view::npos;
    const Signature& signature = info.signatures[index];
    const auto inner = stepByName(isInput ? signature.inputs : signature.outputs, &SignatureEntry::alias,
                                  indexAfter(field.rfind('[')));
    return inner ? fmt::format("signatures{}.{}{}", *step, isInput ? "inputs" : "outputs", *inner) : inner;
}

void removeEntry(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    if (!field.starts_with("metadata[") && !field.starts_with("signatures[")) {
        return;
    }
    // An entry goes once, and a position holds only for the first that leaves its list. The others get their
    // fix when the model is verified again.
    std::set<std::string>& removed = proposal.shared.removedEntries;
    const std::string list = field.substr(0, field.find('['));
    const std::optional<std::string> path = pathByNames(proposal.model.info(), field);
    if (removed.contains(field) || removed.contains(field.substr(0, field.find('.'))) ||
        (!path && removed.contains(list))) {
        return;
    }
    removed.insert({field, list});
    // An entry that names a real tensor may be what a caller relies on, and so may metadata that is intact.
    const bool isSafe = proposal.tensor == nullptr && (proposal.diagnostic.code != "target-metadata" ||
                                                       proposal.shared.damaged.contains(field));
    proposal.add(isSafe,
                 list == "signatures" && field.find('.') == std::string::npos ? "Remove the signature"
                                                                              : "Remove the entry",
                 {"unset model." + path.value_or(field)});
}

void removeBuffers(Proposal& proposal) {
    proposal.addSafe("Remove the unused buffers", "drop-unused-buffers");
}

} // namespace

std::vector<FixRule> tensorFixRules() {
    using Needs = FixRule::Needs;
    return {
        {"duplicate-name", makeNameUnique, Needs::Tensor},
        {"negative-dimension", markDynamic, Needs::Tensor},
        {"shape-signature", rewriteSignature, Needs::Tensor},
        {"unknown-type", writeInferredType, Needs::Tensor},
        {"target-type", narrowFloats, Needs::Tensor},
        {"target-data", completeFields, Needs::Tensor},
        {"target-shape", completeFields, Needs::Tensor},
        {"dangling-buffer", dropData, Needs::Tensor},
        {"ignored-data", dropData, Needs::Tensor},
        {"buffer-size", fitData, Needs::Tensor},
        {"quantization-count", pairZeroPoints, Needs::Tensor},
        {"quantization-count", findChannelAxis, Needs::Tensor},
        {"quantization-dimension", findChannelAxis, Needs::Tensor},
        {"bias-scale", requantizeBias, Needs::Input},
        {"operator-order", sortOperators},
        {"dead-operator", pruneOperators},
        {"unused-tensor", removeTensor, Needs::Tensor},
        {"unused-input", removeInput, Needs::Tensor},
        {"never-produced", giveValue, Needs::Tensor},
        {"multiple-producers", dropSecondProducer, Needs::Operator},
        {"dangling-tensor", tidyEnds},
        {"duplicate-input", tidyEnds},
        {"signature", removeEntry},
        {"metadata", removeEntry},
        {"target-metadata", removeEntry},
        {"dangling-buffer", removeEntry},
        {"unused-buffer", removeBuffers},
    };
}

} // namespace circlet::verifier
