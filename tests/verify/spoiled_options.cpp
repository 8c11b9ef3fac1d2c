#include "tests/verify/spoiled_options.h"

#include "core/base/text.h"
#include "core/edit/command.h"
#include "core/edit/extract.h"
#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/run/inputs.h"
#include "core/verify/repair.h"

#include <fmt/format.h>

#include <random>

namespace circlet::test {
namespace {

struct Knob {
    OpId op;
    const schema::Field* field = nullptr;
    std::size_t slot = 0;
};

std::vector<Knob> knobsOf(const Model& model) {
    std::vector<Knob> knobs;
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const OpId id : model.operators(subgraph)) {
            const Operator& op = model.op(id);
            const OperatorDefinition* definition = findDefinition(model, op);
            if (definition == nullptr || !definition->isChecked()) {
                continue;
            }
            for (std::size_t index = 0; op.options && index < op.options.table()->fields.size(); ++index) {
                const schema::Field& field = op.options.table()->fields[index];
                const auto* list = op.options.value(field).get<FieldValue::Integers>();
                const bool isWhole =
                    op.options.value(field).get<std::int64_t>() != nullptr || (list && !list->empty());
                if (isWhole && !field.deprecated && field.refersTo == schema::Reference::None) {
                    knobs.push_back({id, &field});
                }
            }
            for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
                const auto values = constantIntegers(model, op.inputs[slot]);
                if (definition->input(slot)->role == Role::Structure && values && !values->empty()) {
                    knobs.push_back({id, nullptr, slot});
                }
            }
        }
    }
    return knobs;
}

class Spoiler {
public:
    explicit Spoiler(std::uint32_t seed) : random_(seed) {}

    std::size_t below(std::size_t count) { return random_() % count; }

    std::string lineFor(const Model& model, const Knob& knob) {
        const Operator& op = model.op(knob.op);
        const std::string name = objectName(model, Object::of(knob.op));
        if (knob.field == nullptr) {
            const auto values = constantIntegers(model, op.inputs[knob.slot]).value_or(Shape());
            return fmt::format("set {}.inputs[{}].values {}", name, knob.slot, formatList(spoiled(values)));
        }
        return fmt::format("set {}.{} {}", name, knob.field->name,
                           formatField(*knob.field, spoiled(*knob.field, op.options)));
    }

private:
    std::int64_t spoiled(std::int64_t number) {
        const std::array<std::int64_t, 6> slips{number + 1, number - 1, number + 2,
                                                number * 2, 0,          std::int64_t(below(12))};
        return slips[below(slips.size())];
    }

    Shape spoiled(Shape list) {
        std::int64_t& element = list[below(list.size())];
        if (below(3) == 0) {
            std::swap(element, list[below(list.size())]);
        } else {
            element = spoiled(element);
        }
        return list;
    }

    FieldValue spoiled(const schema::Field& field, const Options& options) {
        if (field.isVector) {
            return spoiled(options.integers(field.name));
        }
        const std::int64_t number = options.integer(field.name);
        if (field.kind == schema::Kind::Enum) {
            return field.enumeration->members[below(field.enumeration->members.size())].value;
        }
        if (field.kind == schema::Kind::Bool) {
            return number == 0;
        }
        return field.name.ends_with("_mask") ? number ^ (1 << below(4))
                                             : std::max(spoiled(number), field.minimum());
    }

    std::mt19937 random_;
};

/// By the stored numbers or, since an axis has two spellings and an option may not matter, by a run.
bool computesTheSame(const Model& original, const Model& other, OpId id) {
    const auto haveSameValues = [&](TensorId a, TensorId b) {
        return constantIntegers(original, a) == constantIntegers(other, b);
    };
    if (!other.contains(id)) {
        return false;
    }
    if (original.op(id).options == other.op(id).options &&
        std::ranges::equal(original.op(id).inputs, other.op(id).inputs, haveSameValues)) {
        return true;
    }
    try {
        const Model first = extractPart(original, exactPartOf(original, {id}));
        const std::vector<Array> inputs = randomInputs(first, 1);
        return runModel(first, inputs, {.threads = 1}) ==
               runModel(extractPart(other, exactPartOf(other, {id})), inputs, {.threads = 1});
    } catch (const Error&) {
        return false;
    }
}

bool keepsShapes(const Model& original, const Model& other, int subgraph) {
    return std::ranges::all_of(original.tensors(subgraph), [&](TensorId id) {
        const bool wasUnknown =
            original.tensor(id).shape.empty() && other.contains(id) && !isStatic(other.tensor(id).dims());
        return !other.contains(id) || original.isConstant(id) || wasUnknown ||
               (original.tensor(id).dims() == other.tensor(id).dims() &&
                original.tensor(id).type == other.tensor(id).type);
    });
}

} // namespace

void spoilOptions(const Model& model, const std::string& label, std::uint32_t seed, int rounds,
                  SpoilingTally& tally) {
    const std::vector<Knob> knobs = knobsOf(model);
    Spoiler spoiler(seed);
    for (int round = 0; round < rounds && !knobs.empty(); ++round) {
        const Knob& knob = knobs[spoiler.below(knobs.size())];
        const std::string line = spoiler.lineFor(model, knob);
        Model spoiled;
        try {
            spoiled = applyScript(model, line, {.followShapes = false}).model;
        } catch (const ScriptError&) {
            continue; // The number does not fit its field.
        }
        if (addedErrors(model, spoiled).empty()) {
            continue;
        }
        ++tally.noticed;
        const Verification verification = verify(spoiled, round % 2 == 0 ? Target::None : Target::Luci);
        const Verification fixed = applySafeFixes(verification).verification;
        const std::string what = fmt::format("{}: {} ({})", label, line, model.typeName(knob.op));
        if (!keepsShapes(model, fixed.model(), model.subgraphOf(knob.op)) ||
            (fixed.counts().errorsForEverybody == 0 && fixed.model().contains(knob.op) &&
             !computesTheSame(model, fixed.model(), knob.op))) {
            tally.harmed.push_back(what);
        }
        const Diagnostic& first =
            *std::ranges::find_if(verification.diagnostics(), &Diagnostic::isWrongForEverybody);
        const auto cure = std::ranges::find_if(first.fixes, [&](const Fix& fix) {
            const Model cured = applyLines(spoiled, fix.commands).model;
            return blockingErrors(cured).empty() && computesTheSame(model, cured, knob.op);
        });
        if (cure == first.fixes.end()) {
            tally.missed.push_back(fmt::format("{} | {}", what, first.message));
        } else {
            ++tally.cureOffered;
            tally.cureFirst += cure == first.fixes.begin() ? 1 : 0;
        }
    }
}

} // namespace circlet::test
