// The importer's rules for IF, WHILE and custom operators.
#include "core/importer/rules.h"

namespace circlet::verifier::importer {
namespace {

using enum TensorType;
using enum BuiltinOperator;

constexpr const char* thenField = "then_subgraph_index";
constexpr const char* elseField = "else_subgraph_index";
constexpr const char* conditionField = "cond_subgraph_index";
constexpr const char* bodyField = "body_subgraph_index";

void testCallees(LuciNode& node, std::initializer_list<const char*> fields) {
    for (const char* field : fields) {
        node.validate(node.option(field) < node.model().subgraphCount(), field, "a subgraph",
                      Code::TARGET_OPTION);
    }
}

const Subgraph& callee(LuciNode& node, const char* field) {
    const int index = node.option(field);
    if (index < 0) {
        node.assume(false,
                    fmt::format("{0}_branch >= 0 && {0}_branch < num_graphs", std::string_view(field, 4)),
                    field, "a subgraph");
        node.abandon(Failure::Exception, "vector::_M_range_check", field, "a subgraph");
    }
    return node.model().subgraph(index);
}

/// A subgraph's end that dangles has stopped the importer before.
const Tensor& endAt(LuciNode& node, const std::vector<TensorId>& ends, std::size_t position) {
    if (position >= ends.size()) {
        Shape list(ends.size());
        node.at(list, std::int64_t(position));
    }
    const Tensor* tensor = node.model().findTensor(ends[position]);
    if (tensor == nullptr) {
        throw Abandoned();
    }
    return *tensor;
}

void compareEnds(LuciNode& node, const std::vector<TensorId>& first, const std::vector<TensorId>& second,
                 std::string_view what) {
    for (std::size_t position = 0; position < first.size(); ++position) {
        const Tensor& a = endAt(node, first, position);
        const Tensor& b = endAt(node, second, position);
        const auto demand = [&](bool holds, std::string_view aspect) {
            node.demand(holds, fmt::format("{} {} mismatch", what, aspect), {},
                        fmt::format("subgraphs that agree on the {} of value {}", aspect, position));
        };
        demand(a.shape.size() == b.shape.size(), "rank");
        demand(shapesAgree(shapeOf(a), shapeOf(b)), "dimension");
        demand(typeFrom(a.type) == typeFrom(b.type), "type");
    }
}

void testIf(LuciNode& node) {
    testCallees(node, {thenField, elseField});
    node.validate(node.stored(0).type == BOOL, 0, "BOOL", Code::TARGET_TYPE);
    node.validate(node.stored(0).shape.size() <= 1, 0, "rank 0 or 1");
}

void compareBranches(LuciNode& node) {
    const Subgraph& thenGraph = callee(node, thenField);
    const Subgraph& elseGraph = callee(node, elseField);
    node.demand(thenGraph.outputs.size() == elseGraph.outputs.size(),
                "CircleIf THEN and ELSE Graph are not same in size", {},
                "branches with as many outputs as each other");
    compareEnds(node, thenGraph.outputs, elseGraph.outputs, "CircleIf THEN and ELSE Graph Output");
}

void ifShapes(LuciNode& node) {
    const std::vector<TensorId>& results = callee(node, thenField).outputs;
    for (int slot = 0; slot < node.outputCount(); ++slot) {
        const auto position = std::size_t(slot);
        node.assume(position < results.size(), "index < static_cast<int32_t>(then_outputs.size())", {},
                    "no more outputs than its branches have");
        const Shape& shape = node.output(slot).shape = shapeOf(endAt(node, results, position));
        node.assume(sameSizes(shape, shapeOf(endAt(node, callee(node, elseField).outputs, position))),
                    "*graphs.then_graph_output->shape() == *graphs.else_graph_output->shape()", {},
                    "branches whose outputs have one static shape");
    }
}

void ifTypes(LuciNode& node) {
    for (int slot = 0; slot < node.outputCount(); ++slot) {
        node.output(slot).type =
            typeFrom(endAt(node, callee(node, thenField).outputs, std::size_t(slot)).type);
    }
}

void testWhile(LuciNode& node) {
    node.validate(node.inputCount() == node.outputCount(), {}, "as many outputs as inputs",
                  Code::TARGET_INPUTS);
    testCallees(node, {conditionField, bodyField});
    node.assume(node.inputCount() > 0, "", {}, "at least one input");
    for (int slot = 0; slot < node.inputCount(); ++slot) {
        node.assume(node.op().inputs[std::size_t(slot)].valid() && !node.isUndefined(slot),
                    "input_node != nullptr", slot, "a tensor that has a value");
    }
}

void compareLoop(LuciNode& node) {
    const Subgraph& condition = callee(node, conditionField);
    const Subgraph& body = callee(node, bodyField);
    node.demand(condition.inputs.size() == body.outputs.size(),
                "CircleWhile COND input and BODY output have different sizes", {},
                "a body with as many outputs as the condition has inputs");
    node.demand(condition.inputs.size() == body.inputs.size(),
                "CircleWhile COND input and BODY input have different sizes", {},
                "a body with as many inputs as the condition");
    node.demand(condition.outputs.size() == 1, "CircleWhile COND output must have size 1", {},
                "a condition with one output");
    node.demand(endAt(node, condition.outputs, 0).type == BOOL, "CircleWhile COND output must have bool type",
                {}, "a condition that gives BOOL");
    compareEnds(node, condition.inputs, body.inputs, "CircleWhile COND input and BODY input");
    compareEnds(node, condition.inputs, body.outputs, "CircleWhile COND input and BODY output");
}

void whileShapes(LuciNode& node) {
    if (node.outputCount() > 0) {
        endAt(node, callee(node, conditionField).inputs, std::size_t(node.outputCount()) - 1);
    }
}

void whileTypes(LuciNode& node) {
    for (int slot = 0; slot < node.outputCount(); ++slot) {
        node.output(slot).type =
            typeFrom(endAt(node, callee(node, conditionField).inputs, std::size_t(slot)).type);
    }
}

void testCustom(LuciNode& node) {
    const OperatorCode& code = node.model().code(node.op().code);
    constexpr int customCodeSlot = 1;
    if (code.customCode.empty() && !code.emptySlots.has(customCodeSlot)) {
        node.assume(false, "opcode->custom_code() != nullptr", {}, "a custom_code");
        node.abandon(Failure::Crash, "SIGSEGV", {}, "a custom_code");
    }
    node.assume(node.inputCount() + node.outputCount() > 0, "", {}, "an input or an output");
}

} // namespace

std::vector<Rule> callRules() {
    return {
        {{CUSTOM}, {0, many}, nullptr, {testCustom}, declaredType, {0, many}},
        {{IF}, {2, many}, ifShapes, {testIf}, ifTypes, {1, many}, inferred, compareBranches},
        {{WHILE}, {0, many}, whileShapes, {testWhile}, whileTypes, {0, many}, Scalars::Trusted, compareLoop},
    };
}

} // namespace circlet::verifier::importer
