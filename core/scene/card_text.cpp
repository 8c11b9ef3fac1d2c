#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/model/quantization.h"
#include "core/scene/card.h"
#include "core/scene/names.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace circlet::scene {
namespace {

constexpr std::int64_t mostValuesShown = 8;
constexpr std::size_t longestValue = 26;
constexpr std::size_t longestShape = 34;
constexpr std::size_t mostInputRows = 24;
constexpr std::size_t mostStubRows = 6;
/// More outputs than this would make a card too wide for their labels.
constexpr std::size_t mostLabels = 4;
constexpr std::size_t kindsListed = 3;
/// More edges than this into one card are left to find their own order, and have no room for marks.
constexpr std::size_t mostOrdered = 10;
/// An input or output is told from so many of the others.
constexpr std::size_t mostNamesCompared = 64;

std::string nameOrIndex(const Model& model, TensorId id, std::span<const std::string> others = {}) {
    const std::string_view name = publicName(model, id);
    return name.empty() ? fmt::format("tensor {}", model.indexOf(id))
                        : tellingName(name, longestValue, others);
}

std::string typePrefix(const Tensor& tensor) {
    return tensor.type == TensorType::FLOAT32 ? "" : nameOf(tensor.type) + " ";
}

std::string dimsText(const Tensor& tensor) {
    std::string text = tensor.hasShape ? formatShape(tensor.dims()) : "?";
    return text.size() <= longestShape ? std::move(text) : elided(text, longestShape);
}

std::optional<Array> valuesOf(const Model& model, TensorId id, std::int64_t most) {
    return unlessDataIsLost([&] { return smallConstant(model, id, most); });
}

std::string constantText(const Model& model, TensorId id) {
    const Tensor& tensor = model.tensor(id);
    if (const std::optional<Array> values =
            tensor.shape.size() <= 2 ? valuesOf(model, id, mostValuesShown) : std::nullopt) {
        std::optional<std::string> real = realValuesText(model, id, mostValuesShown);
        std::string text = real ? std::move(*real)
                                : printable(tensor.shape.empty() ? values->text(0) : formatValues(*values));
        if (text.size() <= longestValue) {
            return text;
        }
    }
    // In brackets of its own, or a bias of 64 elements would read as the list [64].
    const std::string dims = dimsText(tensor);
    return typePrefix(tensor) + "⟨" + (dims.starts_with('[') ? dims.substr(1, dims.size() - 2) : dims) + "⟩";
}

bool isCommutative(Opcode opcode) {
    constexpr std::array commutative{
        Opcode::ADD,         Opcode::ADD_N,      Opcode::MUL,        Opcode::SQUARED_DIFFERENCE,
        Opcode::MAXIMUM,     Opcode::MINIMUM,    Opcode::EQUAL,      Opcode::NOT_EQUAL,
        Opcode::LOGICAL_AND, Opcode::LOGICAL_OR, Opcode::BITWISE_XOR};
    return std::ranges::count(commutative, opcode) > 0;
}

/// Ends the rows from `first` on with a count of those that are left out.
void limitRows(std::vector<Row>& rows, std::size_t first, std::size_t most) {
    if (const std::size_t count = rows.size() - first; count > most) {
        rows.resize(first + most - 1);
        rows.push_back({.label = fmt::format("and {} more", count - most + 1)});
    }
}

class CardWriter {
public:
    CardWriter(const Model& model, const Settings& settings, const Structure& structure, int node)
        : model_(model), settings_(settings), structure_(structure), index_(node),
          node_(structure.nodes[node]) {}

    Card write() {
        if (node_.kind == Node::Kind::Operator) {
            writeOperator();
        } else if (node_.kind == Node::Kind::Group) {
            writeGroup();
        } else {
            writeTerminal();
        }
        addArrivingStubs();
        addLeavingStubs();
        addLabels();
        card_.rows.shrink_to_fit();
        return std::move(card_);
    }

private:
    void writeOperator() {
        const Operator& op = model_.op(node_.op);
        definition_ = findDefinition(model_, op);
        card_.title = operatorTitle(model_, node_.op);
        card_.family = definition_ == nullptr ? Family::Other : definition_->family;
        card_.box.kind = static_cast<std::uint32_t>(model_.opcode(op));
        if (const Activation activation = fusedActivation(model_, node_.op); activation != Activation::NONE) {
            card_.detail = nameOf(activation);
        }
        if (settings_.show.names && !model_.name(node_.op).empty()) {
            card_.rows.push_back({.label = tellingName(model_.name(node_.op))});
        }
        const std::size_t first = card_.rows.size();
        for (int slot = 0; slot < countOf(op.inputs); ++slot) {
            addInputRow(slot, op.inputs[slot]);
        }
        limitRows(card_.rows, first, mostInputRows);
        markOperands();
        if (op.options) {
            for (const schema::Field& field : op.options.table()->fields) {
                addOptionRow(field, op.options.value(field));
            }
        }
    }

    /// Weights that are only being unpacked, and shapes, are not mistaken for the data.
    bool isData(const Link& link) const {
        const Operand* operand = definition_ == nullptr ? nullptr : definition_->input(link.slot);
        const OpId producer = model_.producer(link.tensor);
        const bool isUnpacked = producer.valid() && model_.opcode(producer) == Opcode::DEQUANTIZE &&
                                operand != nullptr && operand->role == Role::Weights;
        return !isUnpacked && (operand == nullptr || (!operand->isIndex() && operand->role != Role::Bias));
    }

    void markOperands() {
        const std::span<const int> arriving = structure_.arriving[index_];
        if (arriving.size() < 2 || arriving.size() > mostOrdered || isCommutative(model_.opcode(node_.op))) {
            return;
        }
        for (const int index : arriving) {
            if (const Link& link = structure_.links[index]; !link.stub && isData(link)) {
                const std::string name = inputName(link.slot);
                card_.operands.push_back({link.slot, name.size() == 1 ? name.front() : '\0'});
            }
        }
        // In a broken model, several edges may arrive at one slot.
        if (card_.operands.empty() || card_.operands.front().slot == card_.operands.back().slot) {
            card_.operands = std::vector<Card::OperandMark>();
        }
        card_.box.ordered = !card_.operands.empty();
    }

    std::string inputName(int slot) const {
        return definition_ == nullptr ? fmt::format("input {}", slot) : definition_->inputName(slot);
    }

    /// The inputs of a PyTorch or ONNX node have no names here, but its weights do.
    bool isSourceNode() const {
        return model_.opcode(node_.op) == Opcode::CUSTOM && !model_.op(node_.op).origins.empty();
    }

    static std::string lastPartOf(std::string_view name) {
        return elided(printable(name.substr(name.find_last_of("./") + 1)), 16);
    }

    /// For an input that no edge brings.
    void addInputRow(int slot, TensorId id) {
        if (id.isNone() || !model_.producers(id).empty() || structure_.inputNodes.contains(id)) {
            return;
        }
        Row row{.kind = Row::Kind::Constant, .tensor = id, .slot = slot};
        const Tensor* tensor = model_.findTensor(id);
        if (tensor == nullptr) {
            row.kind = Row::Kind::Missing;
            row.value = fmt::format("no tensor {}", model_.indexOf(id));
        } else if (!tensor->isVariable && !model_.isConstant(id) && tensor->externalBuffer == 0) {
            row.kind = Row::Kind::Missing;
            row.value = "no value, " + shapeLabel(*tensor);
        } else if (settings_.show.constants) {
            row.value = tensor->isVariable ? "variable " + shapeLabel(*tensor) : constantText(model_, id);
        } else {
            return;
        }
        row.label = tensor != nullptr && isSourceNode() ? lastPartOf(tensor->name) : inputName(slot);
        card_.rows.push_back(std::move(row));
    }

    void addOptionRow(const schema::Field& field, const FieldValue& value) {
        if (field.refersTo == schema::Reference::Subgraph) {
            const auto* several = value.get<FieldValue::Integers>();
            const auto* one = value.get<std::int64_t>();
            const std::size_t first = card_.rows.size();
            for (const std::int64_t index : several != nullptr ? *several : FieldValue::Integers()) {
                addCallRow(field, index);
            }
            limitRows(card_.rows, first, mostStubRows);
            if (one != nullptr) {
                addCallRow(field, *one);
            }
        } else if (settings_.show.options && !field.deprecated && !value.absent() &&
                   field.name != "fused_activation_function") {
            card_.rows.push_back(
                {.label = field.name, .value = elided(printable(formatField(field, value)), longestValue)});
        }
    }

    void addCallRow(const schema::Field& field, std::int64_t index) {
        Row row{.label = field.name.substr(0, field.name.find("_subgraph")),
                .value = fmt::format("no subgraph {}", index),
                .kind = Row::Kind::Missing};
        if (model_.hasSubgraph(index)) {
            row.kind = Row::Kind::Call;
            row.subgraph = static_cast<int>(index);
            const std::string& name = model_.subgraph(row.subgraph).name;
            row.value =
                (name.empty() ? fmt::format("subgraph {}", index) : tellingName(name, longestValue)) + " →";
        }
        card_.rows.push_back(std::move(row));
    }

    void writeGroup() {
        const Group& group = structure_.groups->all[node_.group];
        card_.title = group.title;
        card_.box.kind = static_cast<std::uint32_t>(group.size());
        card_.rows.push_back({.label = counted(group.size(), "operator")});
        struct Kind {
            OpId first;
            int count = 0;
        };
        // Layers say more about a group than the reshapes between them, and their families come first.
        std::map<std::pair<Family, Opcode>, Kind> kinds;
        const auto ops = model_.operators(settings_.subgraph);
        for (const int index : structure_.groups->membersOf(node_.group)) {
            const OperatorDefinition* definition = findDefinition(model_, ops[index]);
            if (definition != nullptr) {
                ++kinds.try_emplace({definition->family, definition->opcode}, Kind{ops[index]})
                      .first->second.count;
            }
        }
        card_.family = kinds.empty() ? Family::Other : kinds.begin()->first.first;
        for (auto kind = kinds.begin(); kind != kinds.end() && card_.rows.size() <= kindsListed; ++kind) {
            card_.rows.push_back({.label = operatorTitle(model_, kind->second.first),
                                  .value = formatCount(kind->second.count)});
        }
    }

    std::vector<std::string> otherTerminalNames(TensorId id) const {
        std::vector<std::string> names;
        if (publicName(model_, id).size() > longestValue) {
            for (const auto& entry :
                 node_.kind == Node::Kind::Input ? structure_.inputNodes : structure_.outputNodes) {
                if (names.size() == mostNamesCompared) {
                    break;
                }
                if (entry.first != id) {
                    names.emplace_back(firstName(publicName(model_, entry.first)));
                }
            }
        }
        return names;
    }

    void writeTerminal() {
        const bool isInput = node_.kind == Node::Kind::Input;
        if (node_.tensors.size() > 1) {
            card_.title = counted(countOf(node_.tensors), isInput ? "input" : "output");
            return;
        }
        const TensorId id = node_.tensors.front();
        card_.title = nameOrIndex(model_, id, otherTerminalNames(id));
        const Tensor* tensor = model_.findTensor(id);
        if (tensor == nullptr) {
            card_.detail = isInput ? "missing input" : "missing output";
        } else if ((isInput ? structure_.leaving : structure_.arriving)[index_].empty()) {
            card_.detail = (isInput ? "unused input " : "output ") + shapeLabel(*tensor);
        } else {
            card_.detail = nameOf(tensor->type);
        }
    }

    void addArrivingStubs() {
        const std::size_t first = card_.rows.size();
        const bool hasSlots = node_.kind == Node::Kind::Operator;
        for (const int index : structure_.arriving[index_]) {
            if (const Link& link = structure_.links[index]; link.stub) {
                const std::string source =
                    nameOrIndex(model_, link.tensor) + (settings_.horizontal ? " ←" : " ↑");
                card_.rows.push_back({.label = hasSlots ? inputName(link.slot) : "from",
                                      .value = link.from == index_ ? "its own output" : source,
                                      .kind = link.from == index_ ? Row::Kind::Missing : Row::Kind::StubIn,
                                      .tensor = link.tensor,
                                      .slot = hasSlots ? link.slot : -1});
            }
        }
        limitRows(card_.rows, first, mostStubRows);
    }

    void addLeavingStubs() {
        const std::size_t first = card_.rows.size();
        std::map<TensorId, std::vector<OpId>> farReaders;
        for (const int index : structure_.leaving[index_]) {
            if (const Link& link = structure_.links[index]; link.stub && link.to != index_) {
                farReaders[link.tensor].push_back(link.reader);
            }
        }
        for (const auto& [tensor, readers] : farReaders) {
            const std::string whom = readers.size() > 1        ? counted(countOf(readers), "reader")
                                     : readers.front().valid() ? operatorTitle(model_, readers.front())
                                                               : "output";
            card_.rows.push_back({.label = "to",
                                  .value = whom + (settings_.horizontal ? " →" : " ↓"),
                                  .kind = Row::Kind::StubOut,
                                  .tensor = tensor});
        }
        limitRows(card_.rows, first, mostStubRows);
    }

    void addLabels() {
        for (const int index : structure_.leaving[index_]) {
            if (const Link& link = structure_.links[index]; link.labelled) {
                const Tensor& tensor = model_.tensor(link.tensor);
                Card::Label label{link.tensor, settings_.show.shapes ? shapeLabel(tensor) : "",
                                  settings_.show.scales ? scaleLabel(tensor) : ""};
                if (label.text.empty()) {
                    std::swap(label.text, label.scale);
                }
                if (!label.text.empty()) {
                    card_.labels.push_back(std::move(label));
                }
            }
        }
        if (card_.labels.size() > mostLabels) {
            card_.labels.clear();
        }
    }

    const Model& model_;
    const Settings& settings_;
    const Structure& structure_;
    int index_;
    const Node& node_;
    const OperatorDefinition* definition_ = nullptr;
    Card card_;
};

} // namespace

std::string Card::markOf(int slot) const {
    const auto mark = std::ranges::find(operands, slot, &OperandMark::slot);
    return mark == operands.end() ? ""
           : mark->letter != 0    ? std::string(1, mark->letter)
                                  : std::to_string(slot);
}

std::string shapeLabel(const Tensor& tensor) {
    return tensor.type == TensorType::FLOAT32 ? dimsText(tensor) : typePrefix(tensor) + dimsText(tensor);
}

std::string scaleLabel(const Tensor& tensor) {
    if (!tensor.isQuantized()) {
        return {};
    }
    if (tensor.quantization->scale.size() > 1) {
        return counted(countOf(tensor.quantization->scale), "scale");
    }
    const Grid grid = Grid::of(*tensor.quantization);
    const std::string offset = std::to_string(grid.zeroPoint);
    return fmt::format("{:.4g} × {}", grid.scale,
                       grid.zeroPoint == 0  ? "q"
                       : grid.zeroPoint < 0 ? "(q + " + offset.substr(1) + ")"
                                            : "(q − " + offset + ")");
}

std::optional<std::string> realValuesText(const Model& model, TensorId id, std::int64_t mostValues) {
    const Tensor* tensor = model.findTensor(id);
    if (tensor == nullptr || !tensor->isQuantized() || !isInteger(tensor->type)) {
        return std::nullopt;
    }
    const std::optional<Array> stored = valuesOf(model, id, mostValues);
    if (!stored || ChannelGrids::whyUnfit(*tensor->quantization, stored->shape())) {
        return std::nullopt;
    }
    const Array real = dequantize(*stored, *tensor->quantization);
    const std::string values = fmt::format("{:.4g}", fmt::join(real.values<float>(), ", "));
    return tensor->shape.empty() ? values : "[" + values + "]";
}

Family familyOf(const Model& model, std::span<const OpId> operators) {
    Family family = Family::Other;
    for (const OpId id : operators) {
        const OperatorDefinition* definition = model.contains(id) ? findDefinition(model, id) : nullptr;
        family = definition == nullptr ? family : std::min(family, definition->family);
    }
    return family;
}

Card describeNode(const Model& model, const Settings& settings, const Structure& structure, int node) {
    return CardWriter(model, settings, structure, node).write();
}

} // namespace circlet::scene
