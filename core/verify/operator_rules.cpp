// The rules about an operator's place in the graph. Those about what it computes are in its definition.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/ops/inference.h"
#include "core/verify/rules.h"

namespace circlet::verifier {
namespace {

/// How a lowering names the custom operator that it leaves for a node which it cannot express.
constexpr std::string_view placeholderPrefix = "Unsupported:";

class OperatorRules {
public:
    OperatorRules(const Model& model, const Topology& topology, OpId id, std::vector<Diagnostic>& into)
        : model_(model), topology_(topology), id_(id), op_(model.op(id)), problems_(into) {}

    void check() {
        checkCode();
        checkReferences();
        checkOrder();
        if (op_.options) {
            checkCalls();
        }
        if (topology_.life[id_.slot()] == Life::Dead) {
            problems_.warning(Code::DEAD_OPERATOR, placeOf(model_, id_),
                              "no output of the subgraph depends on this {}", typeLabelOf(model_, id_));
        }
    }

private:
    void checkCode() {
        if (!model_.contains(op_.code)) {
            problems_.outOfRange(Code::DANGLING_CODE, placeOf(model_, id_), "opcode_index is",
                                 model_.indexOf(op_.code), model_.codes().size(), "operator code");
            return;
        }
        const OperatorCode& code = model_.code(op_.code);
        const Opcode opcode = code.resolve(model_.format());
        if (findDefinition(opcode) == nullptr) {
            setValues(problems_.error(Code::UNKNOWN_OPERATOR, placeOf(model_, id_),
                                      "the operator code is {}, which {} does not define; the file may come "
                                      "from a newer schema",
                                      static_cast<int>(opcode), nameOf(model_.format())),
                      std::to_string(static_cast<int>(opcode)), "an operator code");
        } else if (opcode == Opcode::CUSTOM && code.customCode.empty()) {
            problems_.error(
                Code::CUSTOM_CODE, placeOfOption(model_, id_, "custom_code"),
                "this CUSTOM operator has no custom_code, which is the name that its kernel is found by");
        } else if (opcode == Opcode::CUSTOM && code.customCode.starts_with(placeholderPrefix)) {
            problems_.error(
                Code::NOT_LOWERED, placeOf(model_, id_),
                "{} could not be lowered to Circle; this operator stands in for it",
                printable(trimmed(std::string_view(code.customCode).substr(placeholderPrefix.size()))));
        } else if (opcode == Opcode::ADD && code.wideCode != Opcode::ADD) {
            setValues(problems_.warning(
                          Code::OPERATOR_CODE, placeOf(model_, id_),
                          "builtin_code says {}, but ONE goes by the older one-byte field, which says ADD",
                          nameOf(code.wideCode)),
                      "ADD", nameOf(code.wideCode));
        }
    }

    void reportDangling(const Place& place, const std::string& subject, TensorId id) {
        problems_.outOfRange(Code::DANGLING_TENSOR, place, subject + " is tensor", model_.indexOf(id),
                             model_.tensors(place.subgraph).size(), "tensor");
    }

    void checkReferences() {
        for (std::size_t slot = 0; slot < op_.inputs.size(); ++slot) {
            if (op_.inputs[slot].isDangling()) {
                reportDangling(placeOfInput(model_, id_, slot), labelOfInput(model_, id_, slot),
                               op_.inputs[slot]);
            }
        }
        for (std::size_t slot = 0; slot < op_.outputs.size(); ++slot) {
            if (!op_.outputs[slot].valid()) {
                reportDangling(placeOfOutput(model_, id_, slot),
                               fmt::format("output {} of {}", slot, typeLabelOf(model_, id_)),
                               op_.outputs[slot]);
            }
        }
        if (!op_.hasExtras()) {
            return;
        }
        for (const TensorId id : op_.extras().intermediates) {
            if (id.isDangling()) {
                reportDangling(placeOfOption(model_, id_, "intermediates"),
                               "an intermediate of " + typeLabelOf(model_, id_), id);
            }
        }
    }

    void checkOrder() {
        for (std::size_t slot = 0; slot < op_.inputs.size(); ++slot) {
            const TensorId input = op_.inputs[slot];
            const OpId producer = model_.producer(input);
            if (producer.valid() && !model_.precedes(producer, id_) && !model_.isInput(input) &&
                !model_.tensor(input).isVariable) {
                reportOrder(slot, producer);
                return;
            }
        }
    }

    void reportOrder(std::size_t slot, OpId producer) {
        const Place place = placeOfInput(model_, id_, slot);
        const std::string input = labelOfInput(model_, id_, slot);
        if (producer == id_) {
            problems_.error(Code::CYCLE, place, "{} is its own output, so it can never run", input);
        } else if (topology_.tangled.contains(id_) && topology_.tangled.contains(producer)) {
            problems_
                .error(Code::CYCLE, place, "{} comes from {}, which itself waits for this operator", input,
                       labelOf(model_, producer))
                .related = {Object::of(producer)};
        } else {
            problems_
                .error(Code::OPERATOR_ORDER, place,
                       "{} comes from {}, which is stored after it; operators run in stored order", input,
                       labelOf(model_, producer))
                .related = {Object::of(producer)};
        }
    }

    void checkCalls() {
        for (const schema::Field& field : op_.options.table()->fields) {
            if (field.refersTo != schema::Reference::Subgraph) {
                continue;
            }
            const std::vector<std::int64_t> callees = field.isVector
                                                          ? op_.options.integers(field.name)
                                                          : std::vector{op_.options.integer(field.name)};
            for (const std::int64_t callee : callees) {
                checkCall(field.name, callee);
            }
        }
    }

    void checkCall(const std::string& field, std::int64_t callee) {
        if (!model_.hasSubgraph(callee)) {
            problems_.outOfRange(Code::SUBGRAPH_INDEX, placeOfOption(model_, id_, field),
                                 fmt::format("{} of {} is", field, typeLabelOf(model_, id_)), callee,
                                 std::size_t(model_.subgraphCount()), "subgraph");
        } else if (topology_.recursiveCalls.contains({id_, callee})) {
            problems_
                .error(Code::SUBGRAPH_RECURSION, placeOfOption(model_, id_, field),
                       "{} of {} is {}, a subgraph that is still running when this operator is reached",
                       field, typeLabelOf(model_, id_), callee)
                .related = {Object::ofSubgraph(static_cast<int>(callee))};
        }
    }

    const Model& model_;
    const Topology& topology_;
    OpId id_;
    const Operator& op_;
    Problems problems_;
};

} // namespace

void checkOperatorInGraph(const Model& model, const Topology& topology, OpId id,
                          std::vector<Diagnostic>& into) {
    OperatorRules(model, topology, id, into).check();
    std::ranges::move(checkOperator(model, id), std::back_inserter(into));
}

} // namespace circlet::verifier
