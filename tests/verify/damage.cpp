#include "tests/verify/damage.h"

#include "core/model/constants.h"
#include "core/ops/definition.h"
#include "core/verify/state.h"

#include <fmt/format.h>

#include <random>

namespace circlet::test {
namespace {

class Vandal {
public:
    explicit Vandal(std::uint32_t seed) : random_(seed) {}

    std::size_t below(std::size_t limit) { return random_() % limit; }

    Model damage(const Model& model) {
        Editor editor(model);
        const auto subgraph = static_cast<int>(below(std::size_t(model.subgraphCount())));
        const IdList<OpId> operators = model.operators(subgraph);
        const IdList<TensorId> tensors = model.tensors(subgraph);
        if (operators.empty() || tensors.empty()) {
            return model;
        }
        const OpId op = pick(operators);
        const TensorId tensor = pick(tensors);
        switch (below(8)) {
        case 0:
        case 1: editor.changeOperator(op, [&](Operator& changed) { changeOption(changed.options); }); break;
        case 2:
        case 3:
        case 4:
            editor.changeTensor(tensor,
                                [&](Tensor& changed) { changeTensor(changed, model.tensor(pick(tensors))); });
            break;
        case 5:
        case 6: changeValues(editor, tensor); break;
        default: rewire(editor, op, tensor);
        }
        return editor.model();
    }

private:
    template <class List>
    auto pick(const List& list) -> std::remove_cvref_t<decltype(list[0])> {
        return list[below(list.size())];
    }

    std::int64_t number() {
        return pick(std::array<std::int64_t, 12>{0, 1, 1, 2, 2, 3, 4, -1, -1, -5, INT32_MAX, INT32_MIN});
    }

    void changeOption(Options& options) {
        if (!options || options.table()->fields.empty() || below(8) == 0) {
            options = below(2) == 0 ? Options() : Options("AddOptions");
            return;
        }
        const schema::Field field = pick(options.table()->fields);
        if (options.value(field).get<std::int64_t>() != nullptr) {
            options.set(field.name, std::clamp(number(), field.minimum(), field.maximum()));
        }
    }

    void changeTensor(Tensor& tensor, const Tensor& other) {
        using enum TensorType;
        Shape dims = tensor.dims();
        switch (below(7)) {
        case 0:
            tensor.type =
                pick(std::array{FLOAT32, INT32, INT64, INT8, BOOL, FLOAT64, STRING, TensorType{40}});
            return;
        case 1: tensor.name = other.name; return;
        case 2:
            tensor.quantization = Quantization{.scale = std::vector(below(3), 0.5F), .zeroPoint = {number()}};
            return;
        case 3: tensor.shape.resize(below(6), 1); return;
        case 4: dims = other.dims(); break;
        default:
            if (!dims.empty()) {
                dims[below(dims.size())] = number();
            }
        }
        tensor.setDims(dims);
    }

    void changeValues(Editor& editor, TensorId id) {
        std::optional<Array> values = smallConstant(editor.model(), id);
        if (!values || values->size() == 0 || values->type() != TensorType::INT32) {
            editor.setData(id, Bytes::copyOf(asBytes(std::string(below(3) * 4, '\1'))));
        } else if (below(4) == 0) {
            writeConstant(editor, id, values->converted(TensorType::INT64));
        } else {
            values->setInteger(std::int64_t(below(std::size_t(values->size()))), number());
            writeConstant(editor, id, *values);
        }
    }

    void rewire(Editor& editor, OpId id, TensorId tensor) {
        Operator op = editor.model().op(id);
        std::vector<TensorId>& list = below(3) == 0 ? op.outputs : op.inputs;
        if (below(4) == 0) {
            op.code = editor.codeFor(definitions()[below(definitions().size())].opcode);
            op.options = definitionOf(editor.model().opcode(op)).initialOptions;
        } else if (list.empty() || below(3) == 0) {
            list.resize(below(4), tensor);
        } else {
            list[below(list.size())] =
                pick(std::array{tensor, tensor, TensorId::none(), TensorId::dangling(1 << 20)});
        }
        editor.setOperator(id, std::move(op));
    }

    std::mt19937 random_;
};

std::string summaryOf(const Verification& verification) {
    std::string text;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        text += formatDiagnostic(verification.model(), diagnostic);
    }
    for (const verifier::PredictedMessage& message : verification.state().messages) {
        text += fmt::format("{} {}\n", message.diagnostic, message.text);
    }
    return text + verification.status();
}

} // namespace

std::string followRandomEdits(const Model& model, Target target, std::uint32_t seed, int steps) {
    Vandal vandal(seed);
    std::vector<Model> history{model};
    Verification previous = verify(model, target);
    for (int step = 0; step < steps; ++step) {
        const Model next =
            vandal.below(3) == 0 ? history[vandal.below(history.size())] : vandal.damage(previous.model());
        history.push_back(next);
        previous = verify(previous, next, changesBetween(previous.model(), next));
        const Verification fresh = verify(next, target);
        if (previous.diagnostics() != fresh.diagnostics() || previous.importer() != fresh.importer() ||
            summaryOf(previous) != summaryOf(fresh)) {
            return fmt::format("seed {}, step {}:\n{}\nafresh:\n{}", seed, step, summaryOf(previous),
                               summaryOf(fresh));
        }
    }
    return {};
}

} // namespace circlet::test
