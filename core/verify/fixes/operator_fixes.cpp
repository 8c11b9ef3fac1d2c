// Fixes for an operator's inputs and options.
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/targets/record.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

// Inputs.

void convertInput(Proposal& proposal) {
    const bool isIndex = proposal.operand()->isIndex();
    const std::optional<TensorType> type =
        proposal.diagnostic.code == "target-index-type" ? TensorType::INT32 : proposal.diagnostic.remedy.type;
    if (!type || *type == proposal.tensor->type) {
        return;
    }
    const std::string name = nameOf(*type);
    if (!proposal.model.isConstant(proposal.place.tensor)) {
        const bool dequantizes = proposal.tensor->isQuantized() && *type == TensorType::FLOAT32;
        proposal.offer(dequantizes ? "Insert a DEQUANTIZE" : "Insert a CAST to " + name,
                       dequantizes
                           ? "insert DEQUANTIZE " + proposal.inputName()
                           : fmt::format("insert CAST {} out_data_type={}", proposal.inputName(), name));
        return;
    }
    // Weights are not read for this, so their conversion is never called safe.
    const auto values = isIndex && !proposal.tensor->isQuantized()
                            ? smallConstant(proposal.model, proposal.place.tensor)
                            : std::nullopt;
    const bool isExact = values && values->type() != TensorType::STRING && values->fitsExactly(*type);
    const std::string shown = values ? formatValues(*values, 8) + ' ' : "";
    proposal.add(isExact, fmt::format("Convert the constant {}to {}", shown, name),
                 {fmt::format("cast {} {}", proposal.inputName(), name)});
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
    if (proposal.diagnostic.remedy.shape || proposal.diagnostic.code != "input-rank") {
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

void storeKnownValues(Proposal& proposal) {
    const TensorFacts facts = factsWithValues(proposal.model, proposal.place.tensor);
    if (facts.constant || !facts.isStatic() || !facts.hasAllValues() ||
        !std::ranges::all_of(*facts.values, std::in_range<std::int32_t, std::int64_t>)) {
        return;
    }
    const std::string values = formatList(*facts.values);
    proposal.add(
        !proposal.shared.doubtsShapes, "Store its values, " + elided(values, 40),
        {fmt::format("constant {} INT32 {} {}", proposal.inputName(), formatList(*facts.shape), values)});
}

void completeInputs(Proposal& proposal) {
    const OperatorDefinition& definition = *proposal.definition;
    const std::vector<TensorId>& inputs = proposal.op->inputs;
    const bool takesZeroBias = proposal.is(Opcode::CONV_2D) || proposal.is(Opcode::DEPTHWISE_CONV_2D) ||
                               proposal.is(Opcode::FULLY_CONNECTED);
    if (takesZeroBias && inputs.size() >= 2 && inputs.size() <= 3 && proposal.op->input(2).isNone()) {
        proposal.addSafe("Add a bias of zeros", "zero-bias " + proposal.opName());
    } else if (proposal.is(Opcode::RESHAPE) && proposal.op->input(1).isNone() &&
               proposal.op->options.has("new_shape")) {
        const std::vector<std::int64_t>& shape = proposal.op->options.integers("new_shape");
        proposal.addSafe("Add the shape input",
                         fmt::format("constant {}.inputs[1] INT32 [{}] {}", proposal.opName(), shape.size(),
                                     formatList(shape)));
    } else if (proposal.is(Opcode::TRANSPOSE_CONV) && inputs.size() == 4 && inputs[3].isNone()) {
        setInputs(proposal, true, "Drop the empty bias slot", {inputs.begin(), inputs.end() - 1});
    } else if (inputs.size() >= definition.minInputs() && inputs.size() < definition.inputs.size() &&
               !definition.inputs.back().variadic && recordOf(proposal.target).usesImporter) {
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
    if (operand == nullptr || slot >= inputs.size() || inputs[slot].valid()) {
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

void correctOption(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    const std::optional<FieldValue>& value = proposal.diagnostic.remedy.value;
    if (!proposal.definition->initialOptions.has(field) || proposal.isExplained) {
        return;
    }
    const Diagnostic& diagnostic = proposal.diagnostic;
    bool isSafe = false;
    if (diagnostic.code == "reshape-option") {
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

void correctOptionIfKnown(Proposal& proposal) {
    const schema::Table* table = proposal.definition->optionsTable;
    const schema::Field* field = table != nullptr ? table->find(proposal.place.field) : nullptr;
    const std::int64_t* number = field != nullptr && proposal.op->options.table() == table
                                     ? proposal.op->options.value(*field).get<std::int64_t>()
                                     : nullptr;
    const bool isNoMember =
        number != nullptr && field->enumeration != nullptr && field->enumeration->find(*number) == nullptr;
    if (proposal.diagnostic.remedy.value || isNoMember) {
        correctOption(proposal);
    }
}

void restateOption(Proposal& proposal) {
    const std::string& field = proposal.place.field;
    const Tensor* input = proposal.input(0);
    const Tensor* output = proposal.model.findTensor(proposal.op->output());
    if (input == nullptr || output == nullptr || !proposal.op->options.has(field)) {
        return;
    }
    if (field == "axis" && proposal.is(Opcode::GATHER)) {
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

void runInFloat(Proposal& proposal) {
    const Tensor* input = proposal.input(0);
    if (input != nullptr && input->isQuantized() && proposal.place.field.empty()) {
        proposal.offer("Run it in float, between DEQUANTIZE and QUANTIZE", "float " + proposal.opName());
    }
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

void storeComputedOperands(Proposal& proposal) {
    std::vector<std::string> names;
    std::vector<std::string> commands;
    for (std::size_t slot = 0; slot < proposal.op->inputs.size(); ++slot) {
        const Operand* operand = proposal.definition->input(slot);
        if (operand == nullptr || operand->role != Role::Structure || proposal.input(slot) == nullptr) {
            continue;
        }
        const Diagnostic about{.place = placeOfInput(proposal.model, proposal.place.op, slot)};
        Proposal inner(proposal.shared, about);
        storeKnownValues(inner);
        for (Fix& fix : inner.take()) {
            names.emplace_back(operand->name);
            commands.push_back(std::move(fix.commands[0]));
        }
    }
    if (!names.empty()) {
        proposal.add(!proposal.shared.doubtsShapes, "Store the values of its " + joined(names, " and "),
                     std::move(commands));
    }
}

} // namespace

std::vector<FixRule> operatorFixRules() {
    using enum FixRule::Needs;
    return {
        {"input-type", convertInput, Input},
        {"type-mismatch", convertInput, Input},
        {"target-index-type", convertInput, Input},
        {"input-rank", reshapeInput, Input},
        {"input-shape", reshapeInput, Input},
        {"empty-input", dropEmptyInputs, Input},
        {"target-constant", storeKnownValues, Input},
        {"target-inputs", completeInputs, Operator},
        {"input-count", dropExtraInputs, Operator},
        {"input-missing", dropMissingInput, Operator},
        {"dangling-tensor", dropMissingInput, Operator},
        {"option-value", correctOptionIfKnown, Operator},
        {"option-suspect", correctOption, Operator},
        {"reshape-option", correctOption, Operator},
        {"target-option", restateOption, Operator},
        {"options-table", replaceTable, Operator},
        {"target-options-table", replaceTable, Operator},
        {"target-type", runInFloat, Operator},
        {"operator-code", writeBothCodeFields, Operator},
        {"importer-shape", flattenForFullyConnected, Operator},
        {"importer-shape", putLargerOperandFirst, Operator},
        {"importer-shape", storeComputedOperands, Operator},
    };
}

} // namespace circlet::verifier
