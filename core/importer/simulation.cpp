#include "core/importer/simulation.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/findings/problems.h"
#include "core/formats/codec/dialect.h"
#include "core/importer/container.h"
#include "core/importer/converter.h"
#include "core/importer/table.h"

#include <map>

namespace circlet::verifier::importer {
namespace {

[[noreturn]] void refuseOperator(LuciNode& node, std::string message, std::string_view who) {
    node.note(Failure::Exception, std::move(message), {}, {}, Code::TARGET_OPERATOR).diagnostic.message =
        fmt::format("{} does not know the operator {}", who, typeLabelOf(node.model(), node.id()));
    throw Abandoned();
}

void convert(LuciNode& node) {
    using enum BuiltinOperator;
    constexpr auto firstUnknown = BUCKETIZE;
    const Opcode opcode = node.opcode();
    const bool isImported = ruleFor(opcode) != nullptr;
    const bool hasTable = static_cast<bool>(node.op().options);
    node.enter(Phase::Convert);
    const Operator& op = node.op();
    if ((op.inputs.empty() && !op.emptySlots.has(formats::slots::op::inputs)) ||
        (op.outputs.empty() && !op.emptySlots.has(formats::slots::op::outputs))) {
        node.note(Failure::Crash, "SIGSEGV", {}, {}, Code::TARGET_DATA).diagnostic.message =
            fmt::format("{} lacks its inputs or outputs vector; ONE's converter needs both, even if empty",
                        typeLabelOf(node.model(), node.id()));
    }
    if (!isImported && (opcode >= firstUnknown || (hasTable && opcode != REDUCE_ALL))) {
        refuseOperator(node, "", "ONE's converter");
    }
    if (hasTable && (opcode == HARD_SWISH || opcode == QUANTIZE || opcode == SIGN)) {
        node.note(Failure::Exception, "", {}, {}, Code::TARGET_OPTIONS_TABLE).diagnostic.message =
            fmt::format("{} has an empty options table, which ONE's converter does not know", nameOf(opcode));
    }
    node.enter(Phase::Operators);
}

const Rule& findRule(LuciNode& node) {
    if (!node.model().contains(node.op().code)) {
        node.assume(false, "index < op_codes.size()", {}, "an operator code");
        node.abandon(Failure::Exception, std::string(outOfRangeMessage), {}, "an operator code");
    }
    if (node.model().format() == Format::Tflite) {
        convert(node);
    } else {
        constexpr std::int8_t placeholder = 127;
        const OperatorCode& code = node.model().code(node.op().code);
        if (code.byteCode == -1 ||
            (code.byteCode == placeholder && static_cast<int>(code.wideCode) < placeholder)) {
            node.note(Failure::Assertion, "", {}, "the code in the one-byte field too",
                      Code::TARGET_OPERATOR);
        }
    }
    const Rule* rule = ruleFor(node.opcode());
    if (rule == nullptr) {
        const bool isNamed = findDefinition(node.opcode()) != nullptr;
        refuseOperator(node, "Not supported: " + (isNamed ? nameOf(node.opcode()) : "(invalid)"),
                       "ONE's importer");
    }
    return *rule;
}

void testCount(LuciNode& node, int count, Count wanted, std::string_view noun) {
    if (count >= wanted.least && count <= wanted.most) {
        return;
    }
    std::string need = counted(wanted.least, noun);
    if (wanted.most != wanted.least) {
        need += wanted.most == many ? " or more" : fmt::format(" or {}", wanted.most);
    }
    node.validate(false, {}, fmt::format("{} and finds {}", need, count), Code::TARGET_INPUTS);
}

void readOption(LuciNode& node, const schema::Field& field) {
    const std::int64_t* number = node.op().options.value(field).get<std::int64_t>();
    if (number == nullptr) {
        return;
    }
    if (field.kind == schema::Kind::Enum && field.enumeration->find(*number) == nullptr) {
        node.assume(field.name == "quantized_bias_type", "false", field.name.c_str(),
                    "a value that it knows");
    } else if (*number < 0 && (field.name.starts_with("stride_") || field.name.starts_with("filter_") ||
                               field.name.starts_with("dilation_"))) {
        const bool isWidth = field.name.find("_w") != std::string::npos;
        node.assume(false, isWidth ? "w >= 0" : "h >= 0", field.name.c_str(), "0 or more");
    }
}

void readOptions(LuciNode& node) {
    const Opcode opcode = node.opcode();
    const schema::Table* table = definitionOf(opcode).optionsTable;
    const bool mayBeAbsent =
        opcode == Opcode::CAST || opcode == Opcode::RESHAPE || opcode == Opcode::SPARSE_TO_DENSE;
    if (table == nullptr || table->fields.empty() || opcode == Opcode::GRU ||
        (mayBeAbsent && !node.hasOptions())) {
        return;
    }
    for (const schema::Field& field : node.options().table()->fields) {
        readOption(node, field);
    }
}

void readOperator(LuciNode& node, const Rule& rule) {
    testCount(node, node.inputCount(), rule.inputs, "input slot");
    testCount(node, node.outputCount(), rule.outputs, "output");
    for (const Step& test : rule.tests) {
        test(node);
    }
    readOptions(node);
    for (int slot = 0; slot < node.outputCount(); ++slot) {
        node.storedOutput(slot);
    }
}

void requireOperands(LuciNode& node, bool isLive) {
    // RESHAPE falls back on its option, and WHILE has no notion of an omitted input.
    const int count = node.opcode() == Opcode::RESHAPE ? 1 : node.inputCount();
    for (int slot = 0; slot < count; ++slot) {
        if (!node.isUndefined(slot) &&
            (node.opcode() != Opcode::WHILE || node.op().input(std::size_t(slot)).valid())) {
            continue;
        }
        const std::string_view need =
            "a value for it from an input, a constant, a variable or an earlier operator";
        node.enter(Phase::Operands);
        node.note(Failure::Assertion,
                  assertionMessage("loco::valid(graph.get(), std::make_unique<ValidateCollector>())"), slot,
                  need, Code::TARGET_INPUTS);
        node.enter(isLive ? Phase::Shape : Phase::Validate);
        node.abandon(Failure::Exception,
                     isLive ? "must_cast() failed to cast: PN4luci10CircleNodeE"
                            : "Optimized graph is invalid",
                     slot, need, Code::TARGET_INPUTS);
    }
}

void inferOutputs(LuciNode& node, const Rule& rule) {
    const auto isScalar = [&](TensorId id) { return node.model().tensor(id).shape.empty(); };
    const std::vector<TensorId>& outputs = node.op().outputs;
    node.prepareInference();
    node.enter(Phase::Shape);
    if (rule.shape != nullptr &&
        (rule.scalars != Scalars::Trusted || !std::ranges::all_of(outputs, isScalar))) {
        rule.shape(node);
    }
    for (int slot = 0; rule.scalars != Scalars::Inferred && slot < node.outputCount(); ++slot) {
        if (isScalar(outputs[std::size_t(slot)])) {
            node.output(slot).shape.clear();
        }
    }
    node.enter(Phase::Type);
    if (rule.type) {
        rule.type(node);
    } else {
        node.setType(node.type(0));
    }
}

class Walk {
public:
    Walk(const Model& model, const Topology& topology, Divergences& divergences)
        : model_(model), topology_(topology), divergences_(divergences), node_(model, divergences) {}

    /// `operators` are in file order. Readers whose inputs change join in at their place.
    void run(const std::vector<OpId>& operators, Stops& stops, const Progress& progress) {
        constexpr std::size_t between = 4096;
        isWhole_ = operators.size() == model_.operatorCount();
        for (std::size_t index = 0; index < operators.size(); ++index) {
            if (index % between == 0) {
                progress.checkCancelled();
            }
            if (!woken_.empty()) {
                visitWoken(positionOf(model_, operators[index]), stops);
            }
            visit(operators[index], stops);
        }
        visitWoken({model_.subgraphCount(), 0}, stops);
    }

private:
    using Position = std::pair<int, std::int64_t>;

    void visitWoken(Position limit, Stops& stops) {
        while (!woken_.empty() && woken_.begin()->first <= limit) {
            const auto entry = woken_.extract(woken_.begin());
            if (entry.key() != limit) {
                visit(entry.mapped(), stops);
            }
        }
    }

    void visit(OpId id, Stops& stops) {
        std::vector<Stop> found;
        node_.begin(id, found);
        bool isInferred = false;
        try {
            isInferred = process(topology_.life[id.slot()] == Life::FeedsOutput);
        } catch (const Abandoned&) {
            isInferred = false;
        } catch (const LostData&) {
            // A constant that is gone with its file predicts nothing.
            isInferred = false;
        }
        for (int slot = 0; slot < node_.outputCount(); ++slot) {
            update(slot, isInferred);
        }
        if (!found.empty()) {
            found.shrink_to_fit();
            stops.operators.push_back({id, std::move(found)});
        }
    }

    /// Whether it got as far as inferring the outputs.
    bool process(bool isLive) {
        const Rule& rule = findRule(node_);
        readOperator(node_, rule);
        requireOperands(node_, isLive);
        if (!isLive) {
            return false;
        }
        if (rule.links != nullptr) {
            node_.enter(Phase::Links);
            rule.links(node_);
        }
        inferOutputs(node_, rule);
        return true;
    }

    std::optional<Divergence> divergenceOf(const Tensor& tensor, const LuciNode::Value& value) {
        readShape(tensor, stored_);
        const bool typeStays = value.type == typeFrom(tensor.type);
        if (typeStays && value.shape == stored_) {
            return std::nullopt;
        }
        const bool contradicts = !typeStays || !shapesAgree(value.shape, stored_);
        const Divergence* suspect = node_.suspect();
        // Fixing a dynamic size at 1 explains no contradiction, but losing a static one does.
        const bool isInherited =
            suspect != nullptr && (suspect->contradicts || !contradicts || !isStatic(suspect->shape));
        return Divergence{value.shape, value.type, isInherited ? suspect->cause : node_.id(), contradicts};
    }

    void update(int slot, bool isInferred) {
        const TensorId id = node_.op().outputs[std::size_t(slot)];
        const Tensor* tensor = model_.findTensor(id);
        // The first definition of a tensor is the one that its readers get.
        if (tensor == nullptr || tensor->isVariable || model_.producer(id) != node_.id() ||
            model_.isInput(id)) {
            return;
        }
        std::optional<Divergence> divergence =
            isInferred ? divergenceOf(*tensor, node_.output(slot)) : std::nullopt;
        const auto old = divergences_.find(id);
        if (old == divergences_.end() ? !divergence : divergence == old->second) {
            return;
        }
        if (divergence) {
            divergences_.insert_or_assign(id, std::move(*divergence));
        } else {
            divergences_.erase(old);
        }
        if (!isWhole_) {
            wakeReaders(id);
        }
    }

    void wakeReaders(TensorId id) {
        for (const Use& use : model_.consumers(id)) {
            if (model_.precedes(node_.id(), use.op)) {
                woken_.emplace(positionOf(model_, use.op), use.op);
            }
        }
    }

    const Model& model_;
    const Topology& topology_;
    Divergences& divergences_;
    LuciNode node_;
    Shape stored_;
    bool isWhole_ = false;
    std::map<Position, OpId> woken_;
};

Stops importModel(const Model& model, const Survey& survey, Divergences& divergences,
                  const Progress& progress) {
    Stops stops;
    std::vector<Stop> found;
    for (const TensorId id : survey.scope.tensors) {
        readTensor(model, id, found);
        if (!found.empty()) {
            stops.tensors.push_back({id, std::exchange(found, {})});
        }
    }
    Walk(model, *survey.topology, divergences).run(survey.scope.operators, stops, progress);
    readModel(model, survey.metadata, divergences, stops.model);
    return stops;
}

} // namespace

Stops simulate(const Model& model, const Survey& survey, Divergences& divergences, const Progress& progress) {
    Stops stops;
    if (const std::optional<Model> converted = withEndsOfSignatures(model)) {
        divergences.clear();
        stops = importModel(*converted, surveyOf(*converted, false), divergences, progress);
        blameSignatures(model, *converted, stops);
    } else {
        stops = importModel(model, survey, divergences, progress);
    }
    if (model.format() == Format::Tflite) {
        convertContainer(model, stops.model);
    }
    return stops;
}

OrderedStops inOrder(const Stops& stops) {
    OrderedStops all;
    for (const auto& flagged : stops.tensors) {
        std::ranges::copy(flagged.items, std::back_inserter(all));
    }
    for (const auto& flagged : stops.operators) {
        std::ranges::copy(flagged.items, std::back_inserter(all));
    }
    std::ranges::copy(stops.model, std::back_inserter(all));
    std::ranges::stable_sort(all, {}, [](const Stop& stop) {
        const bool isReading = stop.phase >= Phase::Tensors && stop.phase <= Phase::Operands;
        return std::tuple(isReading ? Phase::Tensors : stop.phase, stop.diagnostic.place.subgraph,
                          stop.phase);
    });
    return all;
}

} // namespace circlet::verifier::importer
