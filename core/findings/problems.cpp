#include "core/findings/problems.h"

#include "core/base/text.h"
#include "core/ops/definition.h"

#include <algorithm>

namespace circlet::verifier {

Diagnostic& Problems::add(Severity severity, std::string_view code, const Place& place,
                          fmt::string_view format, fmt::format_args arguments) {
    return list_.emplace_back(Diagnostic{.code = std::string(code),
                                         .severity = severity,
                                         .target = target_,
                                         .place = place,
                                         .message = fmt::vformat(format, arguments)});
}

void setValues(Diagnostic& diagnostic, std::string found, std::string expected) {
    diagnostic.found = std::move(found);
    diagnostic.expected = std::move(expected);
}

Place placeOf(const Model& model, OpId id) {
    return {.subgraph = model.subgraphOf(id), .op = id};
}

Place placeOfInput(const Model& model, OpId id, std::size_t slot) {
    Place place = placeOf(model, id);
    place.input = static_cast<int>(slot);
    if (const TensorId tensor = model.op(id).input(slot); model.contains(tensor)) {
        place.tensor = tensor;
    }
    return place;
}

Place placeOfOutput(const Model& model, OpId id, std::size_t slot) {
    Place place = placeOf(model, id);
    place.output = static_cast<int>(slot);
    if (const TensorId tensor = model.op(id).output(slot); model.contains(tensor)) {
        place.tensor = tensor;
    }
    return place;
}

Place placeOfOption(const Model& model, OpId id, std::string_view field) {
    Place place = placeOf(model, id);
    place.field = field;
    return place;
}

Place placeOf(const Model& model, TensorId id, std::string_view field) {
    Place place{.subgraph = model.subgraphOf(id), .op = firstProducer(model, id), .tensor = id};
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

OpId firstProducer(const Model& model, TensorId id) {
    OpId first;
    for (const OpId producer : model.producers(id)) {
        if (!first.valid() || model.precedes(producer, first)) {
            first = producer;
        }
    }
    return first;
}

bool isOneOf(std::string_view code, std::initializer_list<std::string_view> codes) {
    return std::ranges::find(codes, code) != codes.end();
}

} // namespace circlet::verifier
