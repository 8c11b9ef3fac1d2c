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
    const TensorId id = proposal.place.tensor;
    if (proposal.place.field == "name") {
        proposal.add(!proposal.model.isInput(id) && !proposal.model.isOutput(id), "Give it a name of its own",
                     {"rename-apart " + proposal.tensorName()});
    }
}

void markDynamic(Proposal& proposal) {
    const Shape& shape = proposal.tensor->shape;
    if (std::ranges::min(shape) == dynamicDim) {
        proposal.addSafe("Move the -1 to shape_signature",
                         setLine(proposal, "shape", formatList(shape)) + " keep-shapes");
    }
}

void rewriteSignature(Proposal& proposal) {
    if (proposal.place.field != "shape_signature") {
        return;
    }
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
    if (proposal.model.isInput(id) || proposal.model.producer(id).valid() || proposal.tensor->isVariable) {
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
    if (proposal.operand()->role != Role::Bias || input == nullptr || weights == nullptr ||
        !input->isQuantized() || !weights->isQuantized()) {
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
    const int subgraph = proposal.place.subgraph;
    // A caller that is wrong may be missing just this result.
    const auto isWrong = [&](OpId caller) { return proposal.shared.wrong.contains(caller); };
    if (subgraph > 0 && !proposal.shared.wrong.empty() && proposal.shared.callers().contains(subgraph) &&
        std::ranges::any_of(proposal.shared.callers().at(subgraph), isWrong)) {
        return;
    }
    proposal.addSafe("Remove what no output depends on", fmt::format("prune sg:{}", subgraph));
}

void removeTensor(Proposal& proposal) {
    proposal.addSafe("Remove the tensor", "delete " + proposal.tensorName());
}

void removeInput(Proposal& proposal) {
    proposal.offer("Remove the input", "delete " + proposal.tensorName());
}

void giveValue(Proposal& proposal) {
    const Model& model = proposal.model;
    // Where an operator is lost, either would cut off all that fed it, and leave a model that only passes.
    const auto isResult = [&](TensorId id) {
        return model.producer(id).valid() && model.op(model.producer(id)).outputs.size() == 1;
    };
    if (std::ranges::any_of(proposal.shared.looseEnds(proposal.place.subgraph).unread, isResult)) {
        return;
    }
    if (!model.consumers(proposal.place.tensor).empty()) {
        proposal.offer("Make it an input of the subgraph", "mark-input " + proposal.tensorName());
    } else if (model.subgraph(proposal.place.subgraph).outputs.size() > 1) {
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
    const bool isRepeat = proposal.diagnostic.code == Code::DUPLICATE_INPUT;
    if (proposal.op != nullptr || !(isRepeat || place.field == "inputs" || place.field == "outputs")) {
        return;
    }
    const bool inputs = place.field != "outputs";
    const Subgraph& subgraph = proposal.model.subgraph(place.subgraph);
    std::vector<TensorId> ends = inputs ? subgraph.inputs : subgraph.outputs;
    // What was meant is usually still there: a result that nothing reads, or a tensor that has no value.
    const LooseEnds& loose = proposal.shared.looseEnds(place.subgraph);
    const std::vector<TensorId>& candidates = inputs ? loose.unwritten : loose.unread;
    const auto lost = std::ranges::find_if(ends, [&](TensorId id) { return !proposal.model.contains(id); });
    const auto heir = std::ranges::find_if(candidates, [&](TensorId id) {
        return inputs ? !proposal.model.consumers(id).empty() : proposal.model.producer(id).valid();
    });
    const auto line = [&] {
        return fmt::format("set sg:{}.{} {}", place.subgraph, inputs ? "inputs" : "outputs",
                           proposal.listOf(ends));
    };
    if (!isRepeat && lost != ends.end() && heir != candidates.end()) {
        *lost = *heir;
        proposal.offer("Point it at " + labelOf(proposal.model, *heir), line());
        return;
    }
    std::unordered_set<TensorId> seen;
    std::erase_if(ends, [&](TensorId id) {
        return !proposal.model.contains(id) || (inputs && !seen.insert(id).second);
    });
    if (inputs || !ends.empty()) {
        proposal.offer(isRepeat ? "List it once" : "Drop the reference", line());
    }
}

/// `["name"]` for the entry at this position, or nothing if another has its name.
template <class Entry>
std::optional<std::string> stepByName(const std::vector<Entry>& entries, std::string Entry::*key,
                                      std::size_t index) {
    const std::string& name = entries[index].*key;
    return std::ranges::count(entries, name, key) == 1 ? std::optional('[' + inQuotes(name) + ']')
                                                       : std::nullopt;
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
    const bool isSafe = proposal.tensor == nullptr && (proposal.diagnostic.code != Code::TARGET_METADATA ||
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

std::vector<FixRule> tensorFixRules() {
    using enum FixRule::Needs;
    return {
        {.kind = "rename", .propose = makeNameUnique, .needs = Tensor, .whenJoined = ""},
        {"mark-dynamic", markDynamic, Tensor},
        {"write-shape-signature", rewriteSignature, Tensor},
        {"infer-type", writeInferredType, Tensor},
        {"narrow-floats", narrowFloats, Tensor},
        {"drop-data", dropData, Tensor},
        {"fit-data", fitData, Tensor},
        {"pair-zero-points", pairZeroPoints, Tensor},
        {"find-channel-axis", findChannelAxis, Tensor},
        {"requantize-bias", requantizeBias, Input},
        {"sort", sortOperators},
        {"prune", pruneOperators},
        {.kind = "remove-tensor", .propose = removeTensor, .needs = Tensor, .whenJoined = ""},
        {"remove-input", removeInput, Tensor},
        {"give-value", giveValue, Tensor},
        {"drop-second-producer", dropSecondProducer, Operator},
        {"tidy-ends", tidyEnds},
        {"remove-entry", removeEntry},
        {"remove-buffers", removeBuffers},
    };
}

} // namespace circlet::verifier
