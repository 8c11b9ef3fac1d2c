#include "core/passes/rewriter.h"

#include "core/base/text.h"
#include "core/edit/tidy.h"
#include "core/model/constants.h"
#include "core/ops/effects.h"
#include "core/targets/record.h"
#include "core/verify/repair.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>

namespace circlet::passes {
namespace {

/// A limit sees that the slot is filled, and nothing else.
constexpr TensorId tensorToBeMade = TensorId::dangling(0);
/// Each pattern removes something, so more changes than this for each operator mean that it goes in circles.
constexpr std::size_t changesPerOperator = 16;
/// A tensor with more readers than this is shared by many blocks, and a change in one does not concern them.
constexpr std::size_t mostRevisitedReaders = 64;

class WorkList {
public:
    bool empty() const { return queue_.empty(); }

    void push(OpId id) {
        if (!id.valid()) {
            return;
        }
        queued_.resize(std::max<std::size_t>(queued_.size(), id.slot() + 1));
        if (!queued_[id.slot()]) {
            queued_[id.slot()] = true;
            queue_.push_back(id);
        }
    }

    void pushWithReaders(const Model& model, OpId id) {
        push(id);
        for (const TensorId output : model.op(id).outputs) {
            const auto readers = model.consumers(output);
            for (const Use& use : readers.first(std::min(readers.size(), mostRevisitedReaders))) {
                push(use.op);
            }
        }
    }

    OpId pop() {
        const OpId id = queue_.front();
        queue_.pop_front();
        queued_[id.slot()] = false;
        return id;
    }

private:
    std::deque<OpId> queue_;
    std::vector<bool> queued_;
};

} // namespace

Rewriter::Rewriter(const Model& model, const Scope& scope, const OptimizeOptions& options)
    : GraphReader(model, scope.excluded()), editor_(model), options_(options),
      builders_(static_cast<std::size_t>(model.subgraphCount())) {
    model_ = &editor_.model();
}

void Rewriter::applyEverywhere(void (*pattern)(Rewriter&, OpId)) {
    const std::size_t bound = changesPerOperator * (model().operatorCount() + 1);
    WorkList work;
    const auto visit = [&](OpId id) {
        const std::size_t before = changes_.size();
        if (inScope(id)) {
            pattern(*this, id);
        }
        if (changes_.size() == before) {
            return;
        }
        progress().checkCancelled();
        if (changes_.size() > bound) {
            fail("it was still rewriting after {} steps", formatCount(static_cast<std::int64_t>(bound)));
        }
        for (const OpId touched : editor_.takeTouched()) {
            if (model().contains(touched)) {
                work.pushWithReaders(model(), touched);
            }
        }
    };
    std::ranges::for_each(operators(), visit);
    while (!work.empty()) {
        visit(work.pop());
    }
}

std::vector<Diagnostic> Rewriter::objections(OpId id, Opcode opcode, const Operator& proposed) const {
    return recordOf(target()).objections(model(), id, definitionOf(opcode), proposed);
}

void Rewriter::applyFixes(std::string_view kind) {
    const Verification verification =
        target() == Target::None ? Verification() : verify(model(), target(), progress());
    std::vector<std::size_t> chosen;
    for (std::size_t index = 0; index < verification.diagnostics().size(); ++index) {
        const Diagnostic& problem = verification.diagnostics()[index];
        if (problem.target != Target::None && inScope(problem.place.op) && !problem.fixes.empty() &&
            problem.fixes[0].safe && problem.fixes[0].kind == kind) {
            chosen.push_back(index);
            note(problem.place.op, "– " + problem.fixes[0].title);
        }
    }
    if (!chosen.empty()) {
        const Repair repair = applyFix(verification, chosen, 0, progress());
        if (!repair.skipped.empty()) {
            fail("{}: {}", repair.skipped.front().place, repair.skipped.front().title);
        }
        editor_.restore(repair.verification.model());
    }
}

bool Rewriter::allows(OpId id, Opcode opcode, TensorId input) const {
    const OperatorDefinition& definition = definitionOf(opcode);
    Operator proposed{
        .inputs = {input}, .outputs = model().op(id).outputs, .options = definition.initialOptions};
    proposed.inputs.resize(definition.minInputs(), tensorToBeMade);
    return existsIn(model().format(), opcode) && objections(id, opcode, proposed).empty();
}

bool Rewriter::takesInput(OpId id, int slot) const {
    Operator proposed = model().op(id);
    proposed.inputs.resize(std::max(proposed.inputs.size(), std::size_t(slot) + 1));
    proposed.inputs[std::size_t(slot)] = tensorToBeMade;
    return std::ranges::none_of(objections(id, opcode(id), proposed), [&](const Diagnostic& objection) {
        return objection.place.input == slot || objection.code == Code::TARGET_VERSION;
    });
}

bool Rewriter::takesActivation(OpId id, Activation activation) const {
    if (!inScope(id) || !hasTrait(model(), id, Trait::FusesActivation)) {
        return false;
    }
    Operator proposed{
        .inputs = model().op(id).inputs, .outputs = model().op(id).outputs, .options = options(id)};
    proposed.options.set(targets::fusedActivationField, activation);
    return std::ranges::none_of(objections(id, opcode(id), proposed), [](const Diagnostic& objection) {
        return objection.place.field == targets::fusedActivationField ||
               objection.code == Code::TARGET_VERSION;
    });
}

std::vector<OpId> Rewriter::operators() const {
    std::vector<OpId> all;
    all.reserve(model().operatorCount());
    for (int subgraph = 0; subgraph < model().subgraphCount(); ++subgraph) {
        std::ranges::copy_if(model().operators(subgraph), std::back_inserter(all),
                             [this](OpId id) { return inScope(id); });
    }
    return all;
}

bool Rewriter::sameEncoding(TensorId a, TensorId b) const {
    const Tensor& first = model().tensor(a);
    const Tensor& second = model().tensor(b);
    if (first.type != second.type || first.isVariable || second.isVariable) {
        return false;
    }
    if (!first.isQuantized() || !second.isQuantized()) {
        const auto isPlain = [](const Tensor& tensor) {
            return !tensor.isQuantized() && (!tensor.quantization || tensor.quantization->details.kind ==
                                                                         QuantizationDetails::Kind::None);
        };
        return isPlain(first) && isPlain(second);
    }
    const Quantization& x = *first.quantization;
    const Quantization& y = *second.quantization;
    return x.scale == y.scale && x.zeroPoint == y.zeroPoint &&
           (x.scale.size() == 1 || x.quantizedDimension == y.quantizedDimension);
}

std::string Rewriter::label(OpId id) const {
    return printable(model().typeName(id)) + " " + inQuotes(model().name(id));
}

void Rewriter::note(OpId id, std::string_view what) {
    changes_.push_back({editor_.base().contains(id) ? id : OpId(), fmt::format("{} {}", label(id), what)});
}

Builder& Rewriter::builderAt(OpId id) {
    const int subgraph = model().subgraphOf(id);
    std::unique_ptr<Builder>& builder = builders_.at(static_cast<std::size_t>(subgraph));
    if (!builder) {
        builder = std::make_unique<Builder>(editor_, subgraph);
    }
    // Names decide which block an operator is drawn in.
    const std::string_view name = model().name(id);
    builder->setNamePrefix(std::string(name.substr(0, name.substr(0, name.find(';')).rfind('/') + 1)));
    builder->insertBefore(id);
    editor_.setCurrentOrigins(model().op(id).origins);
    return *builder;
}

bool Rewriter::canForward(TensorId from, TensorId to) const {
    return sameEncoding(from, to) &&
           (!model().isOutput(from) || (producer(to).valid() && !model().isOutput(to)));
}

void Rewriter::forward(TensorId from, TensorId to) {
    const OpId old = model().producer(from);
    const OpId heir = model().producer(to);
    if (!model().isOutput(from)) {
        editor_.replaceConsumers(from, to);
        release(from, heir);
        return;
    }
    // The two change places, so that the output stays the tensor that callers know.
    const auto writeInstead = [this](OpId id, TensorId was, TensorId now) {
        editor_.changeOperator(id, [&](Operator& op) { std::ranges::replace(op.outputs, was, now); });
    };
    editor_.replaceConsumers(to, from);
    writeInstead(heir, to, from);
    writeInstead(old, from, to);
    release(to, heir);
}

void Rewriter::absorb(OpId producer, OpId consumer) {
    const TensorId between = output(producer);
    const TensorId result = output(consumer);
    editor_.changeOperator(producer, [&](Operator& op) { op.outputs[0] = result; });
    remove(consumer, producer);
    release(between);
}

void Rewriter::replace(OpId id, Opcode opcode, std::vector<TensorId> inputs,
                       const std::vector<NamedValue>& options) {
    Operator op = model().op(id);
    const CodeId oldCode = std::exchange(op.code, editor_.codeFor(opcode));
    std::vector<TensorId> oldInputs = std::exchange(op.inputs, std::move(inputs));
    op.options = definitionOf(opcode).initialOptions;
    for (const NamedValue& option : options) {
        op.options.set(option.name, option.value);
    }
    editor_.setOperator(id, std::move(op));
    removeIfUnused(editor_, oldCode);
    releaseAll(std::move(oldInputs), id);
}

void Rewriter::setInput(OpId id, std::size_t slot, TensorId tensor) {
    const TensorId old = input(id, slot);
    editor_.setInput(id, slot, tensor);
    release(old, id);
}

void Rewriter::setConstant(OpId id, std::size_t slot, const Array& values) {
    const TensorId old = input(id, slot);
    if (model().isConstant(old) && model().consumers(old).size() == 1 && !model().isOutput(old)) {
        writeConstant(editor_, old, values);
        return;
    }
    const Shared<Quantization> quantization =
        old.valid() ? model().tensor(old).quantization : Shared<Quantization>();
    Builder& builder = builderAt(id);
    const bool quantized = quantization && !quantization->scale.empty();
    setInput(id, slot,
             quantized ? builder.weights({}, values, quantization)
                       : builder.constant(values, findDefinition(model(), id)->inputName(slot)));
}

void Rewriter::setOption(OpId id, std::string_view field, FieldValue value) {
    Options changed = options(id);
    changed.set(field, std::move(value));
    editor_.changeOperator(id, [&](Operator& op) { op.options = std::move(changed); });
}

void Rewriter::release(TensorId id, OpId heir) {
    releaseAll({id}, heir);
}

void Rewriter::remove(OpId id, OpId heir) {
    std::vector<TensorId> released;
    erase(id, heir, released);
    releaseAll(std::move(released), heir);
}

bool Rewriter::isUnused(OpId id) const {
    const auto isRead = [this](TensorId tensor) {
        return isReadOrOutput(model(), tensor) || (tensor.valid() && model().tensor(tensor).isVariable);
    };
    return std::ranges::none_of(model().op(id).outputs, isRead);
}

void Rewriter::erase(OpId id, OpId heir, std::vector<TensorId>& released) {
    if (model().contains(heir)) {
        editor_.inheritOrigins(heir, id);
    }
    const Operator& op = model().op(id);
    for (const auto* tensors : {&op.inputs, &op.outputs, &op.extras().intermediates}) {
        released.insert(released.end(), tensors->begin(), tensors->end());
    }
    const CodeId code = op.code;
    editor_.removeOperator(id);
    removeIfUnused(editor_, code);
}

void Rewriter::releaseAll(std::vector<TensorId> tensors, OpId heir) {
    while (!tensors.empty()) {
        const TensorId id = tensors.back();
        tensors.pop_back();
        if (const OpId source = producer(id);
            source.valid() && isUnused(source) && isPureFunction(model(), source)) {
            erase(source, heir, tensors);
        } else {
            removeIfUnused(editor_, id);
        }
    }
}

} // namespace circlet::passes
