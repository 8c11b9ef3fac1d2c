#include "core/findings/problems.h"

#include "core/base/text.h"
#include "core/ops/definition.h"

#include <algorithm>

namespace circlet::verifier {

Diagnostic& Problems::add(Severity severity, Code code, const Place& place, fmt::string_view format,
                          fmt::format_args arguments) {
    return list_.emplace_back(Diagnostic{.code = nameOf(code),
                                         .severity = severity,
                                         .target = target_,
                                         .place = place,
                                         .message = fmt::vformat(format, arguments)});
}

void Problems::outOfRange(Code code, const Place& place, std::string_view subject, std::int64_t index,
                          std::size_t count, std::string_view noun) {
    setValues(error(code, place, "{} {}, but the {} has {}", subject, index,
                    noun == "tensor" ? "subgraph" : "model", counted(static_cast<std::int64_t>(count), noun)),
              std::to_string(index), fmt::format("below {}", count));
}

void setValues(Diagnostic& diagnostic, std::string found, std::string expected) {
    diagnostic.found = std::move(found);
    diagnostic.expected = std::move(expected);
}

Place placeOf(const Model& model, OpId id) {
    return {.subgraph = model.subgraphOf(id), .op = id};
}

Place placeOfInput(const Model& model, OpId id, std::size_t slot) {
    const TensorId tensor = model.op(id).input(slot);
    return {.subgraph = model.subgraphOf(id),
            .op = id,
            .tensor = model.contains(tensor) ? tensor : TensorId(),
            .input = static_cast<int>(slot)};
}

Place placeOfOutput(const Model& model, OpId id, std::size_t slot) {
    const TensorId tensor = model.op(id).output(slot);
    return {.subgraph = model.subgraphOf(id),
            .op = id,
            .tensor = model.contains(tensor) ? tensor : TensorId(),
            .output = static_cast<int>(slot)};
}

Place placeOfOption(const Model& model, OpId id, std::string_view field) {
    return {.subgraph = model.subgraphOf(id), .op = id, .field = std::string(field)};
}

Place placeOf(const Model& model, TensorId id, std::string_view field) {
    Place place{.subgraph = model.subgraphOf(id), .op = model.producer(id), .tensor = id};
    if (place.op.valid()) {
        const std::vector<TensorId>& outputs = model.op(place.op).outputs;
        place.output = static_cast<int>(std::ranges::find(outputs, id) - outputs.begin());
    }
    place.field = field;
    return place;
}

Place placeOfFirstUse(const Model& model, TensorId id) {
    const std::span<const Use> uses = model.consumers(id);
    const auto first = std::ranges::min_element(uses, [&](const Use& a, const Use& b) {
        return a.op == b.op ? a.slot < b.slot : model.precedes(a.op, b.op);
    });
    return uses.empty() ? placeOf(model, id) : placeOfInput(model, first->op, std::size_t(first->slot));
}

std::string labelOf(const Model& model, TensorId id) {
    constexpr std::size_t longestName = 60;
    const std::string& name = model.tensor(id).name;
    const std::string object = objectName(model, Object::of(id));
    return name.empty() ? object : object + ' ' + inQuotes(elided(name, longestName));
}

std::string labelOf(const Model& model, OpId id) {
    return fmt::format("{} ({})", objectName(model, Object::of(id)), typeLabelOf(model, id));
}

std::string labelOfInput(const Model& model, OpId id, std::size_t slot) {
    const OperatorDefinition* definition = findDefinition(model, id);
    return fmt::format("{} of {}",
                       definition != nullptr ? definition->inputName(slot) : fmt::format("input {}", slot),
                       typeLabelOf(model, id));
}

std::string typeLabelOf(const Model& model, OpId id) {
    return printable(model.typeName(id));
}

} // namespace circlet::verifier
