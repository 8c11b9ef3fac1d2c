#include "core/run/engine/program.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/run/engine/convert.h"
#include "core/run/engine/session.h"

#include <algorithm>

namespace circlet::run {
namespace {

constexpr std::size_t untilTheEnd = SIZE_MAX;

std::string describeTensor(const Model& model, TensorId id) {
    return objectName(model, Object::of(id)) + " " + inQuotes(model.tensor(id).name);
}

} // namespace

template <class Action>
void Program::atOperator(OpId id, Action action) const {
    try {
        action();
    } catch (const RunError&) {
        throw;
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        throw RunError(describeOperator(model_, id) + ": " + error.what(), id);
    } catch (const std::bad_alloc&) {
        throw RunError(describeOperator(model_, id) + ": there is not enough memory", id);
    }
}

Program::Program(Session& session, const EntryPoint& entry, OpId stopAfter)
    : session_(session), model_(session.model()), subgraph_(entry.subgraph) {
    for (const TensorId id : entry.inputs) {
        inputs_.push_back(&addSlot(id));
    }
    for (const OpId id : model_.operators(subgraph_)) {
        atOperator(id, [&] { addStep(id); });
        if (id == stopAfter) {
            break;
        }
    }
    for (const TensorId id : stopAfter.valid() ? model_.op(stopAfter).outputs : entry.outputs) {
        outputs_.push_back(&slotToRead(id));
        outputs_.back()->lastUse = untilTheEnd;
    }
    readConstants();
    resetVariables();
}

Program::Slot& Program::addSlot(TensorId id) {
    if (!model_.contains(id) || model_.subgraphOf(id) != subgraph_) {
        fail("it names a tensor that does not exist");
    }
    if (slotOf_.contains(id)) {
        fail("{} gets its value twice", describeTensor(model_, id));
    }
    Slot& slot = slots_.emplace_back(Slot{.id = id, .value = valueFor(model_, id), .lastUse = steps_.size()});
    slot.value.variable = model_.tensor(id).isVariable;
    slotOf_[id] = &slot;
    return slot;
}

Program::Slot& Program::slotToRead(TensorId id) {
    if (const auto known = slotOf_.find(id); known != slotOf_.end()) {
        return *known->second;
    }
    Slot& slot = addSlot(id);
    if (model_.producer(id).valid()) {
        fail("{} is read before it is computed", describeTensor(model_, id));
    }
    if (!slot.value.variable && !model_.isConstant(id)) {
        fail("{} has no value: it has no data, no operator writes it, and it is no input",
             describeTensor(model_, id));
    }
    slot.storage = slot.value.variable ? Storage::Variable : Storage::Constant;
    return slot;
}

void Program::addStep(OpId id) {
    const Operator& op = model_.op(id);
    Step& step = steps_.emplace_back(
        Step{.node = BoundOperator(model_, findDefinition(model_, id), op, session_.context())});
    KernelCall& call = step.node.call;
    call.op = id;
    for (const TensorId input : op.inputs) {
        Slot* slot = input.isNone() ? nullptr : &slotToRead(input);
        call.inputs.push_back(slot != nullptr ? &slot->value : nullptr);
        if (slot != nullptr) {
            slot->lastUse = steps_.size();
            step.inputs.push_back(slot);
        }
    }
    for (const TensorId output : op.outputs) {
        step.outputs.push_back(&addSlot(output));
        call.outputs.push_back(&step.outputs.back()->value);
    }
}

void Program::readConstants() {
    std::int64_t total = 0;
    for (const Slot& slot : slots_) {
        if (slot.storage == Storage::Constant) {
            const Tensor& tensor = model_.tensor(slot.id);
            const auto dense = storageSize(tensor.type, elementCount(tensor.shape).value_or(0));
            total = checkedAdd(total, dense.value_or(0)).value_or(INT64_MAX);
        }
    }
    constantsReservation_ =
        Reservation(session_.context().budget, static_cast<std::uint64_t>(total), "its weights");
    for (Slot& slot : slots_) {
        if (slot.storage != Storage::Constant) {
            continue;
        }
        session_.context().progress.checkCancelled();
        if (const auto reason = whyUnreadable(model_, slot.id)) {
            fail("{} cannot be read: {}", describeTensor(model_, slot.id), *reason);
        }
        slot.value.hold(readConstant(model_, slot.id));
        slot.value.constant = true;
    }
}

void Program::resetVariables() {
    for (Slot& slot : slots_) {
        if (slot.storage != Storage::Variable) {
            continue;
        }
        slot.value.allocate(model_.tensor(slot.id).shape, session_.context().budget);
        if (model_.data(slot.id).empty()) {
            fillWithZero(slot.value);
        } else {
            slot.value.assign(readConstant(model_, slot.id), session_.context().budget);
        }
    }
}

void Program::bindInputs(const std::vector<Array>& inputs) {
    if (inputs.size() != inputs_.size()) {
        fail("subgraph {} takes {}, but is given {}", subgraph_, counted(std::ssize(inputs_), "input"),
             inputs.size());
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        Slot& slot = *inputs_[index];
        if (!planned_ || slot.value.shape() != inputs[index].shape()) {
            slot.changed = true;
            slot.value.setShape(inputs[index].shape());
            slot.storage = slot.value.type() == TensorType::STRING ? Storage::Late : Storage::Arena;
        }
    }
    if (!planned_ || std::ranges::any_of(inputs_, &Slot::changed)) {
        plan();
    }
    for (std::size_t index = 0; index < inputs.size(); ++index) {
        inputs_[index]->value.assign(inputs[index], session_.context().budget);
        session_.publish(inputs_[index]->id, inputs_[index]->value);
    }
}

/// Steps whose inputs are as in the last plan stay as they are, so weights are not packed again.
void Program::plan() {
    const bool afresh = !std::exchange(planned_, false);
    for (Step& step : steps_) {
        session_.context().progress.checkCancelled();
        if (afresh || std::ranges::any_of(step.inputs, &Slot::changed)) {
            atOperator(step.node.call.op, [&] { planStep(step); });
        }
    }
    layOutArena();
    for (Step& step : steps_) {
        if (step.storage == Storage::Arena && (afresh || std::ranges::any_of(step.inputs, &Slot::changed))) {
            session_.context().progress.checkCancelled();
            atOperator(step.node.call.op, [&] { step.node.prepare(!session_.options().referenceKernels); });
        }
    }
    for (Slot& slot : slots_) {
        slot.changed = false;
    }
    planned_ = true;
}

Program::Storage Program::storageFor(const Step& step) const {
    const KernelEntry& entry = step.node.entry();
    const auto isLate = [](const Slot* slot) { return slot->storage == Storage::Late; };
    const auto isKnown = [](const Slot* slot) { return slot->storage == Storage::Constant; };
    const auto holdsStrings = [](const Slot* slot) { return slot->value.type() == TensorType::STRING; };
    if (std::ranges::any_of(step.inputs, isLate)) {
        return Storage::Late;
    }
    if (step.node.call.definition->isPure() &&
        (entry.readsShapeOnly || std::ranges::all_of(step.inputs, isKnown))) {
        return Storage::Constant;
    }
    return step.node.hasFixedShapes() && std::ranges::none_of(step.outputs, holdsStrings) ? Storage::Arena
                                                                                          : Storage::Late;
}

void Program::planStep(Step& step) {
    step.storage = storageFor(step);
    step.node.dropKernel();
    if (step.storage == Storage::Constant) {
        step.node.inferAndInvoke(!session_.options().referenceKernels);
        step.node.dropKernel();
    } else if (step.storage == Storage::Arena) {
        std::vector<Shape> shapes = step.node.outputShapes();
        for (std::size_t index = 0; index < shapes.size(); ++index) {
            step.outputs[index]->value.setShape(std::move(shapes[index]));
        }
    }
    for (Slot* output : step.outputs) {
        output->storage = step.storage;
        output->value.constant = step.storage == Storage::Constant;
        output->changed = true;
    }
}

void Program::findOwners() {
    for (Slot& slot : slots_) {
        slot.owner = &slot;
        slot.placeLastUse = slot.lastUse;
    }
    for (const Step& step : steps_) {
        if (step.storage != Storage::Arena || !step.node.entry().keepsBytes) {
            continue;
        }
        const Slot& from = *step.inputs.front();
        Slot& to = *step.outputs.front();
        if (from.storage == Storage::Arena && !from.value.variable && !to.value.variable &&
            from.value.byteSize() == to.value.byteSize()) {
            to.owner = from.owner;
            to.owner->placeLastUse = std::max(to.owner->placeLastUse, to.lastUse);
        }
    }
}

void Program::layOutArena() {
    findOwners();
    ArenaPlanner planner;
    std::vector<std::vector<const Slot*>> freedAfter(steps_.size() + 1);
    const auto place = [&](const std::vector<Slot*>& written) {
        for (Slot* slot : written) {
            if (slot->storage == Storage::Arena && slot->owner == slot) {
                slot->offset = planner.take(slot->value.byteSize());
                freedAfter[std::min(slot->placeLastUse, steps_.size())].push_back(slot);
            }
        }
    };
    place(inputs_);
    for (std::size_t done = 0; done < steps_.size(); ++done) {
        for (const Slot* slot : freedAfter[done]) {
            planner.release(slot->offset, slot->value.byteSize());
        }
        place(steps_[done].outputs);
    }
    arena_ = {};
    arenaReservation_ = {};
    arenaReservation_ = Reservation(session_.context().budget, planner.size(), "its tensors");
    arena_ = Block::uninitialized(planner.size());
    for (Slot& slot : slots_) {
        if (slot.storage == Storage::Arena) {
            slot.value.placeAt(arena_.mutableBytes().data() + slot.owner->offset);
        }
    }
}

void Program::runStep(Step& step, std::size_t position) {
    if (step.storage != Storage::Constant) {
        const Session::Stopwatch started = session_.startTiming();
        if (step.storage == Storage::Late) {
            step.node.inferAndInvoke(!session_.options().referenceKernels);
        } else {
            step.node.invoke();
        }
        session_.stopTiming(started, step.node.call.op, step.node.library());
    }
    for (const Slot* output : step.outputs) {
        session_.publish(output->id, output->value);
    }
    for (Slot* input : step.inputs) {
        if (input->storage == Storage::Late && input->lastUse == position + 1) {
            input->value.release();
        }
    }
}

std::vector<Array> Program::run(const std::vector<Array>& inputs, bool reportsProgress) {
    bindInputs(inputs);
    const Progress& progress = session_.context().progress;
    if (reportsProgress) {
        session_.startClock();
    }
    for (std::size_t position = 0; position < steps_.size(); ++position) {
        if (reportsProgress) {
            progress.report("Running", static_cast<double>(position) / static_cast<double>(steps_.size()));
        }
        progress.checkCancelled();
        atOperator(steps_[position].node.call.op, [&] { runStep(steps_[position], position); });
    }
    std::vector<Array> outputs;
    for (const Slot* slot : outputs_) {
        outputs.push_back(slot->value.constant ? slot->value.sharedArray() : slot->value.copiedArray());
    }
    return outputs;
}

} // namespace circlet::run
