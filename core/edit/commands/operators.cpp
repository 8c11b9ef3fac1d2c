// The commands that make an operator or change its type.
#include "core/base/text.h"
#include "core/edit/fields/assignment.h"
#include "core/edit/new_operator.h"
#include "core/edit/operands.h"
#include "core/edit/tidy.h"
#include "core/ops/inference.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

/// The type of an operator, and the OPTION=VALUE arguments that follow.
struct Recipe {
    const OperatorDefinition* definition = nullptr;
    std::string customCode;
    std::optional<std::string> name;
    std::optional<TensorType> outputType;
    std::vector<std::pair<std::string, std::string>> options;

    std::string typeName() const { return customCode.empty() ? definition->name : customCode; }
};

Recipe readOperatorType(EditCall& call) {
    const std::string_view word = call.word("an operator type");
    if (word.starts_with('"')) {
        const std::string code = script::parseText(word);
        return {.definition = &definitionOf(Opcode::CUSTOM, code), .customCode = code};
    }
    if (const OperatorDefinition* found = definitionNamed(word)) {
        return {.definition = found, .customCode = found->opcode == Opcode::CUSTOM ? found->name : ""};
    }
    std::vector<std::string> names;
    std::ranges::transform(definitions(), std::back_inserter(names), &OperatorDefinition::name);
    fail("{} is not an operator type{}", script::shown(word), script::suggestion(word, names));
}

void readRecipeOptions(EditCall& call, Recipe& recipe) {
    if (const std::optional<std::string_view> name = call.named("name")) {
        recipe.name = script::parseText(*name);
    }
    if (const std::optional<std::string_view> type = call.named("type")) {
        recipe.outputType = script::parseType(*type);
    }
    while (!call.atEnd()) {
        const std::string_view word = call.word("");
        const std::size_t sign = word.find('=');
        if (sign == std::string_view::npos) {
            fail("expected OPTION=VALUE, not {}", script::shown(word));
        }
        recipe.options.emplace_back(word.substr(0, sign), word.substr(sign + 1));
    }
}

void applyRecipeOptions(const Model& model, const Recipe& recipe, Operator& op) {
    if (const Tensor* input = model.findTensor(op.input(0));
        input != nullptr && op.options.has("in_data_type")) {
        op.options.set("in_data_type", input->type);
        op.options.set("out_data_type", recipe.outputType.value_or(TensorType::FLOAT32));
    }
    for (const auto& [name, text] : recipe.options) {
        if (recipe.definition->opcode == Opcode::CUSTOM) {
            const script::Step key{.name = name};
            fields::setCustomOption(op, {&key, 1}, text);
        } else {
            fields::setOption(model, op, name, text);
        }
    }
}

/// One tensor is the main input; several fill the slots in order.
std::vector<TensorId> placeInputs(const Model& model, const OperatorDefinition& definition,
                                  std::vector<TensorId> given) {
    if (given.size() > definition.maxInputs()) {
        fail("{} takes at most {}", definition.name, counted(std::ssize(definition.inputs), "input"));
    }
    if (given.size() == 1) {
        given.insert(given.begin(), mainInputSlot(definition, model.tensor(given[0]).type), TensorId());
    }
    return given;
}

/// Just after the last of the producers. None, which means at the end, if there are no producers.
OpId placeAfterProducers(const Model& model, const std::vector<TensorId>& inputs) {
    OpId last;
    for (const TensorId input : inputs) {
        const OpId producer = model.producer(input);
        last = producer.valid() && (!last.valid() || model.precedes(last, producer)) ? producer : last;
    }
    return last.valid() ? model.next(last) : OpId();
}

OpId createOperator(EditCall& call, const Recipe& recipe, int subgraph, const std::vector<TensorId>& given,
                    OpId before) {
    const OperatorDefinition& definition = *recipe.definition;
    Editor& editor = call.editor();
    Operator op{.code = editor.codeFor(definition.opcode, recipe.customCode),
                .inputs = placeInputs(call.model(), definition, given),
                .options = definition.initialOptions};
    if (definition.avoidDynamic != nullptr && !given.empty() &&
        !isStatic(call.model().tensor(given[0]).dims())) {
        definition.avoidDynamic(call.model().tensor(given[0]).dims(), op.options);
    }
    applyRecipeOptions(call.model(), recipe, op);
    const std::string name = recipe.name ? *recipe.name : call.freshName(lowercased(recipe.typeName()));
    // The operands are named after the output, whose shape can only be inferred once they exist.
    op.outputs = {editor.addTensor(subgraph, {.name = name})};
    const OpId id = editor.addOperator(subgraph, op, before);
    copyOptionToShape(call, id);
    addMissingOperands(call, id);
    editor.changeOperator(id, [](Operator& added) { added.outputs.clear(); });
    editor.removeTensor(op.output());
    addMissingOutputs(call, id, name, recipe.outputType);
    call.addCreated(Object::of(id));
    return id;
}

/// Whoever runs the model knows its outputs by name, so the name stays with the output.
void takeOverOutput(EditCall& call, TensorId old, TensorId result, bool keepsItsName) {
    call.editor().replaceOutputs(old, result);
    if (!keepsItsName && !call.model().isInput(old)) {
        const std::string name = call.model().tensor(old).name;
        call.editor().changeTensor(result, [&](Tensor& tensor) { tensor.name = name; });
        call.editor().changeTensor(old, [&](Tensor& tensor) { tensor.name = call.freshName(name); });
    }
}

void insertOperator(EditCall& call) {
    Recipe recipe = readOperatorType(call);
    const script::Address address = call.address();
    if (address.subjects.size() != 1) {
        fail("expected one tensor or one input of an operator");
    }
    const Use edge = address.subjects[0].through;
    const TensorId source = script::tensorOf(call.before(), address.subjects[0]);
    if (recipe.definition->outputs.empty() || recipe.definition->inputs.empty()) {
        fail("nothing flows through {}, so it cannot stand on an edge; use add", recipe.definition->name);
    }
    readRecipeOptions(call, recipe);
    const Model& old = call.before();
    const std::vector<Use> readers =
        edge.op.valid() ? std::vector{edge}
                        : std::vector(old.consumers(source).begin(), old.consumers(source).end());
    const OpId before = edge.op.valid() ? edge.op : earliestReader(old, source);
    const OpId id = createOperator(call, recipe, old.subgraphOf(source), {source}, before);
    const TensorId result = call.model().op(id).output();
    for (const Use& reader : readers) {
        call.editor().setInput(reader.op, static_cast<std::size_t>(reader.slot), result);
    }
    if (!edge.op.valid() && old.isOutput(source)) {
        takeOverOutput(call, source, result, recipe.name.has_value());
    }
    call.setLabel(
        fmt::format("Insert {} after {}", printable(recipe.typeName()), script::summarize(old, source)));
}

void addOperator(EditCall& call) {
    Recipe recipe = readOperatorType(call);
    std::vector<TensorId> inputs;
    int subgraph = 0;
    while (call.atReference()) {
        for (const script::Subject& subject : call.address().subjects) {
            if (subject.object.kind != Object::Kind::Subgraph) {
                inputs.push_back(script::tensorOf(call.before(), subject));
            }
            subgraph = subgraphOf(call.before(), subject.object);
        }
    }
    readRecipeOptions(call, recipe);
    createOperator(call, recipe, subgraph, inputs, placeAfterProducers(call.model(), inputs));
    call.setLabel("Add " + printable(recipe.typeName()));
}

/// Each old input goes to the first free slot that has its role; a structure operand needs its name too.
std::vector<TensorId> inputsThatFit(const Model& model, const Operator& old, const OperatorDefinition& to,
                                    bool dataOnly) {
    const OperatorDefinition* from = findDefinition(model, old);
    if (from == nullptr || !from->isChecked() || !to.isChecked()) {
        return old.inputs;
    }
    std::vector<TensorId> inputs(std::min(to.maxInputs(), std::max(old.inputs.size(), to.inputs.size())));
    for (std::size_t source = 0; source < old.inputs.size(); ++source) {
        const Operand* was = from->input(source);
        for (std::size_t slot = 0; was != nullptr && slot < inputs.size(); ++slot) {
            const Operand& is = *to.input(slot);
            const bool fits = is.role == was->role && (is.role != Role::Structure || is.name == was->name);
            if (inputs[slot].isNone() && fits && (!dataOnly || is.role == Role::Data)) {
                inputs[slot] = old.inputs[source];
                break;
            }
        }
    }
    while (!inputs.empty() && inputs.back().isNone()) {
        inputs.pop_back();
    }
    return inputs;
}

/// False if the new operator is wrong.
bool tryReplacing(EditCall& call, OpId id, const Recipe& recipe, bool dataOnly) {
    const OperatorDefinition& definition = *recipe.definition;
    const Model& model = call.model();
    const Operator old = model.op(id);
    Operator op{.code = call.editor().codeFor(definition.opcode, recipe.customCode),
                .inputs = inputsThatFit(model, old, definition, dataOnly),
                .outputs = old.outputs,
                .options = fields::carriedOver(old.options, definition.initialOptions),
                .origins = old.origins};
    while (!definition.variadicOutputs && op.outputs.size() > definition.outputs.size() &&
           !isReadOrOutput(model, op.outputs.back())) {
        op.outputs.pop_back();
    }
    applyRecipeOptions(model, recipe, op);
    const std::string name =
        op.outputs.empty() ? call.freshName(lowercased(recipe.typeName())) : std::string(model.name(id));
    setWithoutLeftovers(call.editor(), id, std::move(op));
    copyOptionToShape(call, id);
    addMissingOperands(call, id);
    addMissingOutputs(call, id, name, recipe.outputType);
    return infer(model, id).firstError() == nullptr;
}

void replaceOperators(EditCall& call) {
    const std::vector<OpId> ids = call.operators();
    Recipe recipe = readOperatorType(call);
    readRecipeOptions(call, recipe);
    for (const OpId id : ids) {
        const Model untouched = call.model();
        if (tryReplacing(call, id, recipe, false)) {
            continue;
        }
        const Model withOldConstants = call.model();
        call.editor().restore(untouched);
        if (tryReplacing(call, id, recipe, true)) {
            call.addNote(fmt::format("the constants of {} did not fit {}, so it has default ones",
                                     script::summarize(call.before(), id), printable(recipe.typeName())));
        } else {
            call.editor().restore(withOldConstants);
        }
    }
    call.setLabel(
        fmt::format("Replace {} by {}", script::summarize(call.before(), ids), printable(recipe.typeName())));
}

} // namespace

std::vector<EditCommand> operatorCommands() {
    return {
        {"insert", "TYPE TENSOR|INPUT [OPTION=VALUE...]", "Puts a new operator on an edge", insertOperator},
        {"add", "TYPE [TENSOR...] [sg:N] [OPTION=VALUE...]", "Adds an operator", addOperator},
        {"replace", "OPERATORS TYPE [OPTION=VALUE...]", "Changes the type of operators", replaceOperators}};
}

} // namespace circlet
