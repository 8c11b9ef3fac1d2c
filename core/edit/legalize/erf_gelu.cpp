#include "core/edit/legalize/erf_gelu.h"

#include "core/builder/builder.h"
#include "core/edit/legalize/algebra.h"
#include "core/edit/tidy.h"

#include <cmath>
#include <numbers>

namespace circlet {
namespace {

bool isErf(const GraphReader& graph, OpId id) {
    if (graph.opcode(id) != Opcode::CUSTOM) {
        return false;
    }
    const Operator& op = graph.model().op(id);
    const std::string_view code = graph.model().customCode(op);
    return (code == "Erf" || code == "FlexErf") && op.inputs.size() == 1 && op.outputs.size() == 1;
}

/// Whether the erf or tanh gets what it gets in a GELU of x.
bool hasArgumentOfGelu(const GraphReader& graph, OpId curve, TensorId x) {
    const double slope = std::sqrt(2 / std::numbers::pi);
    const Cubic wanted =
        isErf(graph, curve) ? Cubic{0, 1 / std::numbers::sqrt2} : Cubic{0, slope, 0, slope * 0.044715};
    const OpId argument = graph.producer(graph.input(curve));
    return argument.valid() && !graph.hasActivation(argument) && computesCubic(graph, argument, x, wanted);
}

OpId onlyReaderAfter(const Model& model, OpId id) {
    const TensorId result = id.valid() ? model.op(id).output() : TensorId();
    return model.consumers(result).size() == 1 && !model.isOutput(result) ? model.consumers(result)[0].op
                                                                          : OpId();
}

std::optional<GeluFormula> formulaAround(const Model& model, OpId erf) {
    const std::vector<bool> noneExcluded;
    const GraphReader graph(model, noneExcluded);
    const auto formula = geluAt(graph, onlyReaderAfter(model, onlyReaderAfter(model, erf)));
    return formula && formula->curve == erf && isErf(graph, erf) ? formula : std::nullopt;
}

} // namespace

std::optional<GeluFormula> geluAt(const GraphReader& graph, OpId last) {
    const auto product = productAt(graph, last);
    if (!product || product->factors.size() != 2 || !product->divisors.empty()) {
        return std::nullopt;
    }
    for (const std::size_t side : {0U, 1U}) {
        const auto sum = withConstant(graph, graph.privateProducer(product->factors[1 - side]), Opcode::ADD);
        const OpId curve = sum && sum->value == 1 ? graph.privateProducer(sum->other) : OpId();
        if (graph.opcode(curve) != Opcode::TANH && !isErf(graph, curve)) {
            continue;
        }
        GeluFormula formula{product->factors[side], product->scale, curve, last};
        // A multiple of x that others read too was not taken apart.
        if (const auto multiple = productAt(graph, graph.producer(formula.x));
            multiple && multiple->factors.size() == 1 && multiple->divisors.empty() &&
            hasArgumentOfGelu(graph, curve, multiple->factors[0])) {
            formula.x = multiple->factors[0];
            formula.scale *= multiple->scale;
        }
        if (hasArgumentOfGelu(graph, curve, formula.x) && graph.isFloat32(formula.x) &&
            graph.dims(formula.x) == graph.dims(graph.output(last))) {
            return formula;
        }
    }
    return std::nullopt;
}

bool isErfOfGelu(const Model& model, OpId id) {
    return formulaAround(model, id).has_value();
}

void erfToGelu(Editor& editor, OpId id) {
    const Model& model = editor.model();
    const std::optional<GeluFormula> formula = formulaAround(model, id);
    if (!formula) {
        fail("{} is not the Erf of a GELU", objectName(model, Object::of(id)));
    }
    const OpId last = formula->last;
    const TensorId output = model.op(last).output();
    Builder builder(editor, model.subgraphOf(id));
    builder.insertBefore(last);
    builder.setNamePrefix(std::string(model.name(last)) + "/");
    editor.setCurrentOrigins(model.op(id).origins);
    editor.changeOperator(last, [](Operator& op) { op.outputs.clear(); });
    const bool isWhole = formula->scale == 0.5;
    const TensorId gelu = builder.add(Opcode::GELU, {formula->x}, {}, isWhole ? output : TensorId());
    if (!isWhole) {
        builder.add(Opcode::MUL, {gelu, builder.scalar(TensorType::FLOAT32, 2 * formula->scale)}, {}, output);
    }
    editor.setCurrentOrigins({});
    for (std::vector<OpId> pending{last}; !pending.empty();) {
        const OpId each = pending.back();
        pending.pop_back();
        if (model.contains(each) && !isReadOrOutput(model, model.op(each).output())) {
            for (const TensorId input : model.op(each).inputs) {
                pending.push_back(model.producer(input));
            }
            removeWithLeftovers(editor, each);
        }
    }
}

} // namespace circlet
