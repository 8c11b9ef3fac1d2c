// Fixes for an operator's inputs and options.
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/targets/record.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

// Inputs.

/// The type that the input should have, if that is another than it has.
std::optional<TensorType> wantedType(const Proposal& proposal) {
    const std::optional<TensorType> type = proposal.diagnostic.code == Code::TARGET_INDEX_TYPE
                                               ? TensorType::INT32
                                               : proposal.diagnostic.remedy.type;
    return type == proposal.tensor->type ? std::nullopt : type;
}

void insertConversion(Proposal& proposal) {
    const std::optional<TensorType> type = wantedType(proposal);
    if (!type || proposal.model.isConstant(proposal.place.tensor)) {
        return;
    }
    if (proposal.tensor->isQuantized() && *type == TensorType::FLOAT32) {
        proposal.offer("Insert a DEQUANTIZE", "insert DEQUANTIZE " + proposal.inputName());
    } else {
        proposal.offer("Insert a CAST to " + nameOf(*type),
                       fmt::format("insert CAST {} out_data_type={}", proposal.inputName(), nameOf(*type)));
    }
}

void castConstant(Proposal& proposal) {
    const std::optional<TensorType> type = wantedType(proposal);
    if (!type || !proposal.model.isConstant(proposal.place.tensor)) {
        return;
    }
    // Weights are not read for this, so their conversion is never called safe.
    const auto values = proposal.operand()->isIndex() && !proposal.tensor->isQuantized()
                            ? smallConstant(proposal.model, proposal.place.tensor)
                            : std::nullopt;
    const bool isExact = values && values->type() != TensorType::STRING && values->fitsExactly(*type);
    const std::string shown = values ? formatValues(*values, 8) + ' ' : "";
    proposal.add(isExact, fmt::format("Convert the constant {}to {}", shown, nameOf(*type)),
                 {fmt::format("cast {} {}", proposal.inputName(), nameOf(*type))});
}

/// The nearest shape of a rank that the operand takes, by adding or dropping leading 1s.
std::optional<Shape> shapeOfRightRank(Shape shape, const Operand& operand) {
    while (std::ssize(shape) > operand.maxRank && shape.front() == 1) {
        shape.erase(shape.begin());
    }
    shape.insert(shape.begin(), std::size_t(std::max<std::ptrdiff_t>(operand.minRank - std::ssize(shape), 0)),
                 1);
    return std::ssize(shape) <= operand.maxRank ? std::optional(shape) : std::nullopt;
}

std::optional<Shape> wantedShape(const Proposal& proposal) {
    const Operand& operand = *proposal.operand();
    const std::optional<std::int64_t> count = elementCount(proposal.tensor->dims());
    if (proposal.diagnostic.remedy.shape || proposal.diagnostic.code != Code::INPUT_RANK) {
        return proposal.diagnostic.remedy.shape;
    }
    const bool holdsPairs = operand.role == Role::Structure && operand.minRank == 2;
    if (holdsPairs && count && *count % 2 == 0) {
        return Shape{*count / 2, 2};
    }
    return shapeOfRightRank(proposal.tensor->dims(), operand);
}

void reshapeInput(Proposal& proposal) {
    const Shape dims = proposal.tensor->dims();
    const std::optional<Shape> shape = wantedShape(proposal);
    if (!shape || *shape == dims || !elementCount(*shape) || elementCount(*shape) != elementCount(dims)) {
        return;
    }
    if (proposal.model.isConstant(proposal.place.tensor)) {
        // Kernels read such an operand as a flat list.
        const Role role = proposal.operand()->role;
        const bool isSafe = !proposal.isExplained && (role == Role::Structure || role == Role::Bias);
        proposal.add(isSafe, "Reshape the constant to " + formatShape(*shape),
                     {fmt::format("set {}.shape {}", proposal.inputName(), formatList(*shape))});
    } else {
        proposal.offer(
            "Insert a RESHAPE to " + formatShape(*shape),
            fmt::format("insert RESHAPE {} new_shape={}", proposal.inputName(), formatList(*shape)));
    }
}

void setInputs(Proposal& proposal, bool safe, std::string title, const std::vector<TensorId>& inputs) {
    proposal.add(safe, std::move(title),
                 {fmt::format("set {}.inputs {}", proposal.opName(), proposal.listOf(inputs))});
}

void dropEmptyInputs(Proposal& proposal) {
    std::vector<TensorId> inputs = proposal.op->inputs;
    const std::size_t dropped = std::erase_if(inputs, [&](TensorId id) {
        const Tensor* tensor = proposal.model.findTensor(id);
        return tensor != nullptr && std::ranges::count(tensor->dims(), 0) != 0;
    });
    if (dropped > 0 && !inputs.empty()) {
        setInputs(proposal, !proposal.isExplained,
                  dropped == 1 ? "Drop the empty input" : "Drop the empty inputs", inputs);
    }
}

/// The values of an input that is computed, but from static shapes alone.
std::optional<TensorFacts> knownValues(const Model& model, TensorId id) {
    const TensorFacts facts = factsWithValues(model, id);
    const bool isKnown = !facts.constant && facts.isStatic() && facts.hasAllValues() &&
                         std::ranges::all_of(*facts.values, std::in_range<std::int32_t, std::int64_t>);
    return isKnown ? std::optional(facts) : std::nullopt;
}

/// For the input at the place or, where the place is an output, for each shape operand.
void storeKnownValues(Proposal& proposal) {
    std::vector<std::string> names;
    std::vector<std::string> commands;
    for (std::size_t slot = 0; slot < proposal.op->inputs.size(); ++slot) {
        const Operand* operand = proposal.definition->input(slot);
        const bool isMeant = operand != nullptr && proposal.input(slot) != nullptr &&
                             (proposal.place.output >= 0 ? operand->role == Role::Structure
                                                         : std::cmp_equal(slot, proposal.place.input));
        if (const auto facts =
                isMeant ? knownValues(proposal.model, proposal.op->inputs[slot]) : std::nullopt) {
            const std::string values = formatList(*facts->values);
            names.push_back(fmt::format("{} {}", operand->name, elided(values, 40)));
            commands.push_back(fmt::format("constant {}.inputs[{}] INT32 {} {}", proposal.opName(), slot,
                                           formatList(*facts->shape), values));
        }
    }
    if (!names.empty()) {
        proposal.add(!proposal.shared.doubtsShapes, "Store the values of " + joined(names, " and "),
                     std::move(commands));
    }
}

void addZeroBias(Proposal& proposal) {
    const std::size_t count = proposal.op->inputs.size();
    const bool takesZeroBias = proposal.is(Opcode::CONV_2D) || proposal.is(Opcode::DEPTHWISE_CONV_2D) ||
                               proposal.is(Opcode::FULLY_CONNECTED);
    if (takesZeroBias && (count == 2 || count == 3) && proposal.op->input(2).isNone()) {
        proposal.addSafe("Add a bias of zeros", "zero-bias " + proposal.opName());
    }
}

void completeInputs(Proposal& proposal) {
    const OperatorDefinition& definition = *proposal.definition;
    const std::vector<TensorId>& inputs = proposal.op->inputs;
    if (proposal.is(Opcode::RESHAPE) && proposal.op->input(1).isNone() &&
        proposal.op->options.has("new_shape")) {
        const std::vector<std::int64_t>& shape = proposal.op->options.integers("new_shape");
        proposal.addSafe("Add the shape input",
                         fmt::format("constant {}.inputs[1] INT32 [{}] {}", proposal.opName(), shape.size(),
                                     formatList(shape)));
    } else if (proposal.is(Opcode::TRANSPOSE_CONV) && inputs.size() == 4 && inputs[3].isNone()) {
        setInputs(proposal, true, "Drop the empty bias slot", {inputs.begin(), inputs.end() - 1});
    } else if (inputs.size() >= definition.minInputs() && inputs.size() < definition.inputs.size() &&
               !definition.inputs.back().variadic &&
               (recordOf(proposal.target).usesImporter || definition.family == Family::Recurrent)) {
        std::vector<TensorId> padded = inputs;
        padded.resize(definition.inputs.size());
        setInputs(proposal, true, "List the optional inputs as omitted", padded);
    }
}

void dropExtraInputs(Proposal& proposal) {
    std::vector<TensorId> inputs = proposal.op->inputs;
    if (inputs.size() > proposal.definition->maxInputs()) {
        const std::size_t extra = inputs.size() - proposal.definition->maxInputs();
        const bool areOmitted =
            std::all_of(inputs.end() - std::ptrdiff_t(extra), inputs.end(), std::mem_fn(&TensorId::isNone));
        inputs.resize(proposal.definition->maxInputs());
        setInputs(proposal, areOmitted,
                  extra == 1 ? "Drop the last input" : fmt::format("Drop the last {} inputs", extra), inputs);
    }
}

void dropMissingInput(Proposal& proposal) {
    const Operand* operand = proposal.operand();
    std::vector<TensorId> inputs = proposal.op->inputs;
    const auto slot = std::size_t(proposal.place.input);
    if (operand == nullptr || slot >= inputs.size() || inputs[slot].valid() || proposal.isExplained) {
        return;
    }
    if (operand->variadic && inputs.size() > 1) {
        inputs.erase(inputs.begin() + proposal.place.input);
        setInputs(proposal, false, "Drop this input", inputs);
    } else if (operand->optional) {
        setInputs(proposal, false, "Omit this input", inputs);
    }
}

// Options.

bool isNoMemberOfItsEnumeration(const Options& options, std::string_view name) {
    const schema::Field* field = options ? options.table()->find(name) : nullptr;
    const auto* number = field != nullptr ? options.value(*field).get<std::int64_t>() : nullptr;
    return number != nullptr && field->enumeration != nullptr && field->enumeration->find(*number) == nullptr;
}

void correctOption(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    const std::optional<FieldValue>& value = proposal.diagnostic.remedy.value;
    const Diagnostic& diagnostic = proposal.diagnostic;
    // The usual value is no answer to a number that contradicts the tensors.
    const bool isGuess = diagnostic.code == Code::OPTION_VALUE && !value &&
                         !isNoMemberOfItsEnumeration(proposal.op->options, field);
    if (!proposal.definition->initialOptions.has(field) || proposal.isExplained || isGuess) {
        return;
    }
    bool isSafe = false;
    if (diagnostic.code == Code::RESHAPE_OPTION) {
        // If the operator is wrong, the option may be the last trace of the shape that was meant.
        isSafe = !proposal.shared.wrong.contains(proposal.place.op);
    } else if (value && onlyRepeatsTensors(field) && proposal.op->options.has(field)) {
        Operator corrected = *proposal.op;
        corrected.options.set(field, *value);
        isSafe = check(proposal.model, *proposal.definition, corrected).firstError() == nullptr;
    }
    // With consequences, it may be the tensors that are wrong.
    proposal.setOption(isSafe && diagnostic.consequences.empty(), field,
                       value.value_or(proposal.definition->initialOptions.value(field)));
}

void restateOption(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    const Tensor* input = proposal.input(0);
    const Tensor* output = proposal.model.findTensor(proposal.op->output());
    if (input == nullptr || output == nullptr || !proposal.op->options.has(field)) {
        return;
    }
    if (const std::optional<FieldValue>& value = proposal.diagnostic.remedy.value) {
        proposal.setOption(true, field, *value);
    } else if (field == "axis" && proposal.is(Opcode::GATHER)) {
        if (const auto axis = normalizedAxis(proposal.op->options.integer(field), input->shape.size())) {
            proposal.setOption(true, field, *axis);
        }
    } else if (field == "in_data_type" || field == "out_data_type") {
        proposal.setOption(true, field, field == "in_data_type" ? input->type : output->type);
    } else if (field == "depth_multiplier" && input->shape.size() == 4 && output->shape.size() == 4 &&
               input->shape[3] > 0) {
        proposal.setOption(true, field, output->shape[3] / input->shape[3]);
    }
}

void replaceTable(Proposal& proposal) {
    const OperatorDefinition& definition = *proposal.definition;
    const std::string set = "set " + proposal.opName();
    if (definition.optionsTable == nullptr || proposal.op->options.table() == definition.optionsTable) {
        proposal.addSafe("Remove the options table", set + ".options none");
        return;
    }
    if (proposal.isExplained) {
        return;
    }
    const bool wasMissing = !proposal.op->options;
    std::vector<std::string> commands{set + ".options default"};
    // A missing table stands for the schema's defaults, which are not always those of a new operator.
    const bool keepsMeaning = wasMissing && proposal.diagnostic.target != Target::None;
    for (const schema::Field& field : definition.optionsTable->fields) {
        const FieldValue& meant = definition.schemaDefaults.value(field);
        if (keepsMeaning && meant != definition.initialOptions.value(field)) {
            commands.front() = set + ".options default keep-shapes";
            commands.push_back(
                fmt::format("{}.{} {} keep-shapes", set, field.name, formatField(field, meant)));
        }
    }
    proposal.add(keepsMeaning || definition.optionsTable->fields.empty(),
                 fmt::format("{} {}", wasMissing ? "Add" : "Replace it with", definition.optionsTable->name),
                 std::move(commands));
}

void writeBothCodeFields(Proposal& proposal) {
    const std::string name = proposal.diagnostic.expected;
    if (opcodeNamed(name)) {
        proposal.offer("Make it " + name, fmt::format("replace {} {} keep-shapes", proposal.opName(), name));
    }
}

// Where the importer's shape rule parts from the true one.

void flattenForFullyConnected(Proposal& proposal) {
    const Tensor* weights = proposal.input(1);
    if (proposal.is(Opcode::FULLY_CONNECTED) && weights != nullptr && weights->shape.size() == 2 &&
        proposal.tensor != nullptr && proposal.tensor->shape.size() == 2) {
        const Shape shape{proposal.tensor->dims()[0], weights->shape[1]};
        proposal.addSafe(
            fmt::format("Flatten its input to {} with a RESHAPE", formatShape(shape)),
            fmt::format("insert RESHAPE {}.inputs[0] new_shape={}", proposal.opName(), formatList(shape)));
    }
}

void putLargerOperandFirst(Proposal& proposal) {
    const bool isLogical = proposal.is(Opcode::LOGICAL_AND) || proposal.is(Opcode::LOGICAL_OR);
    if (isLogical && proposal.tensor != nullptr && proposal.input(1) != nullptr &&
        proposal.input(1)->dims() == proposal.tensor->dims()) {
        setInputs(proposal, true, "Swap the operands", {proposal.op->input(1), proposal.op->input(0)});
    }
}

} // namespace

std::vector<FixRule> operatorFixRules() {
    using enum FixRule::Needs;
    return {
        {.kind = "cast-constant", .propose = castConstant, .needs = Input, .whenJoined = "one-copy"},
        {.kind = "narrow-indices", .propose = castConstant, .needs = Input, .whenJoined = "one-copy"},
        {"insert-conversion", insertConversion, Input},
        {"reshape-input", reshapeInput, Input},
        {"drop-empty-inputs", dropEmptyInputs, Input},
        {"store-values", storeKnownValues, Operator},
        {"zero-bias", addZeroBias, Operator},
        {"complete-inputs", completeInputs, Operator},
        {"drop-extra-inputs", dropExtraInputs, Operator},
        {"drop-missing-input", dropMissingInput, Operator},
        {"correct-option", correctOption, Operator},
        {"restate-option", restateOption, Operator},
        {"replace-table", replaceTable, Operator},
        {"write-code", writeBothCodeFields, Operator},
        {"flatten-input", flattenForFullyConnected, Operator},
        {"swap-operands", putLargerOperandFirst, Operator},
    };
}

} // namespace circlet::verifier
