#include "core/reports/colorings.h"

#include "core/base/text.h"
#include "core/reports/cost_report.h"
#include "core/reports/part_coloring.h"
#include "core/scene/precision.h"
#include "core/search/query.h"
#include "core/verify/verify.h"

#include <algorithm>
#include <map>

namespace circlet {
namespace {

using scene::Arithmetic;
using scene::Coloring;
using scene::Hue;

void forEachOperator(const Model& model, const std::function<void(OpId)>& visit) {
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        std::ranges::for_each(model.operators(subgraph), visit);
    }
}

Coloring byFamily(const ColoringInputs& inputs, const Progress& /*progress*/) {
    Coloring coloring{.title = "Family"};
    for (int index = 0; index < familyCount; ++index) {
        const auto family = static_cast<Family>(index);
        coloring.classes.push_back({nameOf(family), Hue::of(family)});
    }
    forEachOperator(inputs.model, [&](OpId id) {
        const OperatorDefinition* definition = findDefinition(inputs.model, id);
        coloring.marks[id].kind =
            static_cast<int>(definition == nullptr ? Family::Other : definition->family);
    });
    return coloring;
}

Coloring::Class classOf(const Arithmetic& arithmetic) {
    const std::string type = nameOf(arithmetic.type);
    switch (arithmetic.kind) {
    case Arithmetic::Kind::Float: return {type, Hue::named("class.float")};
    case Arithmetic::Kind::Hybrid: return {type + " on quantised weights", Hue::named("class.hybrid")};
    case Arithmetic::Kind::Conversion: return {"To or from float", Hue::named("class.conversion")};
    case Arithmetic::Kind::Other: return {type + ", not quantised", Hue::named("class.plain")};
    case Arithmetic::Kind::Quantized: break;
    }
    const bool hasOwnHue = type == "INT8" || type == "UINT8" || type == "INT16";
    return {type, Hue::named("class." + (hasOwnHue ? lowercased(type) : "quantised"))};
}

Coloring byType(const ColoringInputs& inputs, const Progress& /*progress*/) {
    std::map<Arithmetic, std::vector<OpId>> operators;
    forEachOperator(inputs.model,
                    [&](OpId id) { operators[scene::arithmeticOf(inputs.model, id)].push_back(id); });
    const bool floatsStandOut = scene::precisionOf(inputs.model).floatsStandOut();
    Coloring coloring{.title = "Element type"};
    for (const auto& [arithmetic, ids] : operators) {
        for (const OpId id : ids) {
            coloring.marks[id].kind = static_cast<int>(coloring.classes.size());
        }
        coloring.classes.push_back(classOf(arithmetic));
        coloring.classes.back().standsOut = floatsStandOut && arithmetic.isFloat();
    }
    return coloring;
}

/// The operators that an object stands for: itself, or those that write or read a tensor.
std::vector<OpId> operatorsAt(const Model& model, const Object& object) {
    if (const OpId own = object.op.valid() ? object.op : model.producer(object.tensor); own.valid()) {
        return {own};
    }
    std::vector<OpId> readers;
    for (const Use& use : model.consumers(object.tensor)) {
        readers.push_back(use.op);
    }
    return readers;
}

Verification verificationOf(const ColoringInputs& inputs, const Progress& progress) {
    return inputs.verification ? *inputs.verification : verify(inputs.model, inputs.target, progress);
}

Coloring bySupport(const ColoringInputs& inputs, const Progress& progress) {
    enum Support : std::uint8_t { Refused, Wrong, Doubtful, Unchecked, Taken };
    const Model& model = inputs.model;
    Coloring coloring{.title =
                          inputs.target == Target::None ? "No target" : "Target: " + nameOf(inputs.target),
                      .classes = {{"The target refuses it", Hue::named("error"), true},
                                  {"Wrong for every target", Hue::named("removed"), true},
                                  {"The target has a warning", Hue::named("warning")},
                                  {"Circlet cannot tell", Hue::named("class.plain")},
                                  {"Nothing against it", Hue::named("class.taken")}}};
    forEachOperator(model, [&](OpId id) {
        const OperatorDefinition* definition = findDefinition(model, id);
        coloring.marks[id].kind = definition != nullptr && definition->isChecked() ? Taken : Unchecked;
    });
    const std::function<void(const Diagnostic&)> mark = [&](const Diagnostic& diagnostic) {
        const bool isError = diagnostic.severity == Severity::Error;
        const bool isTargets = diagnostic.target != Target::None;
        const int support = isError ? (isTargets ? Refused : Wrong)
                            : isTargets && diagnostic.severity == Severity::Warning ? Doubtful
                                                                                    : Taken;
        for (const OpId id : operatorsAt(model, diagnostic.place.object())) {
            coloring.marks[id].kind = std::min(coloring.marks[id].kind, support);
        }
        std::ranges::for_each(diagnostic.consequences, mark);
    };
    const Verification verification = verificationOf(inputs, progress);
    std::ranges::for_each(verification.diagnostics(), mark);
    return coloring;
}

Coloring byMatch(const ColoringInputs& inputs, const Progress& progress) {
    const std::string_view query = trimmed(inputs.query);
    if (query.empty()) {
        return {.title = "Search for something to colour it"};
    }
    Coloring coloring{.classes = {{"Matches", Hue::named("primary"), true},
                                  {"Reads a tensor that matches", Hue::named("class.uint8"), true}}};
    Query search(query);
    if (search.asksForProblems()) {
        search.setProblems(verificationOf(inputs, progress).diagnostics());
    }
    for (const Object& object : search.find(inputs.model, Query::Scope::Everything, progress)) {
        const bool isOwn = object.op.valid() || inputs.model.producer(object.tensor).valid();
        for (const OpId id : operatorsAt(inputs.model, object)) {
            int& kind = coloring.marks[id].kind;
            kind = isOwn || kind == 0 ? 0 : 1;
        }
    }
    coloring.title =
        fmt::format("{}: {}", coloring.marks.empty() ? "Nothing matches" : "Search", elided(query, 40));
    return coloring;
}

Coloring byCost(const CostMeasure& measure, const Model& model, const Progress& progress) {
    Coloring coloring{.title = measure.title, .describe = [measure](double amount) {
                          return measure.describe(static_cast<std::int64_t>(std::min(amount, 9e18)));
                      }};
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        const IdList<OpId> ids = model.operators(subgraph);
        const std::vector<OperatorCost> costs = operatorCosts(model, subgraph, progress);
        for (std::size_t index = 0; index < costs.size(); ++index) {
            if (const std::int64_t amount = costs[index].*measure.amount; amount > 0) {
                coloring.marks[ids[index]].heat = static_cast<double>(amount);
            }
        }
    }
    return coloring;
}

Coloring byPart(const ColoringInputs& inputs, const Progress& progress) {
    if (!blockingErrors(inputs.model, progress).empty() || inputs.model.operators(0).empty()) {
        return {.title = "Only a model with operators and without errors has parts"};
    }
    return coloringOf(
        partitionModel(inputs.model, assignToDevice(inputs.model, inputs.target, progress), progress));
}

std::vector<ColoringKind> listKinds() {
    std::vector<ColoringKind> kinds{{"family", "Family", byFamily},
                                    {"type", "Element type", byType},
                                    {"target", "Target support", bySupport, ColoringKind::Reads::Target},
                                    {"parts", "Parts for the target", byPart, ColoringKind::Reads::Target},
                                    {"search", "Search match", byMatch, ColoringKind::Reads::Query}};
    for (const CostMeasure& measure : costMeasures) {
        kinds.push_back(
            {measure.name, measure.title, [measure](const ColoringInputs& inputs, const Progress& progress) {
                 return byCost(measure, inputs.model, progress);
             }});
    }
    return kinds;
}

} // namespace

const std::vector<ColoringKind>& coloringKinds() {
    static const std::vector<ColoringKind> kinds = listKinds();
    return kinds;
}

const ColoringKind* findColoring(std::string_view name) {
    const auto found = std::ranges::find(coloringKinds(), name, &ColoringKind::name);
    return found == coloringKinds().end() ? nullptr : &*found;
}

} // namespace circlet
