// Fixes that work an operand out backwards, from the outputs that its reader has stored: the values of a
// shape operand, the shape of an input of the model, the shape or type of a constant.
//
// Values are found by climbing. From a few starts (zeros, ones, the shapes themselves), one element or one
// pair at a time is changed to whatever makes more dimensions of the inferred outputs equal the stored ones.
// Other values may give the same shapes, so these are all choices.
#include "core/base/text.h"
#include "core/edit/script/names.h"
#include "core/findings/problems.h"
#include "core/model/constants.h"
#include "core/ops/inference.h"
#include "core/verify/fixes/proposal.h"

#include <numeric>

namespace circlet::verifier {
namespace {

using Numbers = std::vector<std::int64_t>;

constexpr std::int64_t longestList = 16;
constexpr std::size_t mostOffers = 3;
constexpr std::size_t mostOperands = 32;

/// One operator, to be tried with other facts about an input.
class Reader {
public:
    Reader(SharedFacts& shared, OpId id)
        : shared_(shared), op_(shared.model.op(id)), definition_(findDefinition(shared.model, op_)) {
        if (definition_ == nullptr || !definition_->isChecked() ||
            op_.inputs.size() + op_.outputs.size() > mostOperands) {
            definition_ = nullptr;
            return;
        }
        inputs_ = inputFacts(shared.model, *definition_, op_);
        for (const TensorId output : op_.outputs) {
            outputs_.push_back(storedFacts(shared.model, output));
        }
    }

    const OperatorDefinition* definition() const { return definition_; }

    /// How many ranks and sizes of the outputs are not as stored, if the tensor were like this.
    std::optional<int> misfitsWith(TensorId id, const TensorFacts& facts) const {
        if (definition_ == nullptr || !shared_.mayAttempt(op_)) {
            return std::nullopt;
        }
        std::vector<TensorFacts> inputs = inputs_;
        for (std::size_t slot = 0; slot < inputs.size(); ++slot) {
            if (op_.input(slot) == id) {
                inputs[slot] = facts;
            }
        }
        const Inference inference = infer(shared_.model, *definition_, op_, inputs);
        if (inference.firstError() != nullptr || inference.outputs.size() != outputs_.size()) {
            return std::nullopt;
        }
        int misfits = 0;
        for (std::size_t slot = 0; slot < outputs_.size(); ++slot) {
            const TensorFacts& is = inference.outputs[slot];
            const Shape stored = outputs_[slot].shape.value_or(Shape());
            if (!is.shape || (is.type && is.type != outputs_[slot].type)) {
                return std::nullopt;
            }
            for (std::size_t axis = 0; axis < std::max(stored.size(), is.shape->size()); ++axis) {
                const bool fits =
                    stored.size() == is.shape->size() &&
                    (stored[axis] == (*is.shape)[axis] ||
                     ((*is.shape)[axis] == dynamicDim && definition_->has(Trait::DataDependentShape)));
                misfits += fits ? 0 : 1;
            }
        }
        return misfits;
    }

    /// Of the outputs, then of the inputs but this one.
    std::vector<Shape> shapesBeside(TensorId id) const {
        std::vector<Shape> shapes;
        for (std::size_t slot = 0; slot < outputs_.size() + inputs_.size(); ++slot) {
            const bool isOutput = slot < outputs_.size();
            const TensorFacts& facts = isOutput ? outputs_[slot] : inputs_[slot - outputs_.size()];
            if (facts.shape && std::ssize(*facts.shape) <= longestList &&
                (isOutput || op_.input(slot - outputs_.size()) != id)) {
                shapes.push_back(*facts.shape);
            }
        }
        return shapes;
    }

    /// The sizes that the outputs have along each axis, as SPLIT_V lists them.
    std::vector<Numbers> sizesAcrossOutputs() const {
        std::vector<Numbers> lists;
        for (const TensorFacts& output : outputs_) {
            const Shape shape = output.shape.value_or(Shape());
            lists.resize(std::max(lists.size(), shape.size()));
            for (std::size_t axis = 0; axis < shape.size(); ++axis) {
                lists[axis].push_back(shape[axis]);
            }
        }
        return lists;
    }

private:
    SharedFacts& shared_;
    const Operator& op_;
    const OperatorDefinition* definition_;
    std::vector<TensorFacts> inputs_;
    std::vector<TensorFacts> outputs_;
};

/// Small numbers, the sizes, and the differences and ratios of sizes along one axis.
std::set<std::int64_t> numbersSuggestedBy(const std::vector<Shape>& shapes) {
    std::set<std::int64_t> numbers{0, 1, 2, 3, 4, 5, 6, 7, 8};
    for (const Shape& shape : shapes) {
        numbers.insert(shape.begin(), shape.end());
        for (std::size_t axis = 0; axis < std::min(shape.size(), shapes[0].size()); ++axis) {
            const auto [small, large] = std::minmax(shape[axis], shapes[0][axis]);
            if (small > 0) {
                numbers.insert({large - small, (large - small) / 2, large / small});
            }
        }
    }
    std::erase_if(numbers, [](std::int64_t number) { return number < 0 || number > INT32_MAX; });
    return numbers;
}

bool allReadersAccept(Proposal& proposal, TensorId id, const TensorFacts& facts) {
    const std::span<const Use> readers = proposal.model.consumers(id);
    return !readers.empty() && std::ranges::all_of(readers, [&](const Use& use) {
        return Reader(proposal.shared, use.op).misfitsWith(id, facts) == 0;
    });
}

// Values.

/// `kept` is what is left of the old values, which is the best place to start.
std::vector<Numbers> startsFor(const Reader& reader, const std::vector<Shape>& shapes, std::size_t count,
                               const Numbers& kept) {
    std::vector<Numbers> starts;
    for (const std::int64_t filler : {0, 1}) {
        if (!kept.empty()) {
            starts.emplace_back(kept).resize(count, filler);
        }
    }
    Numbers order(count);
    std::iota(order.begin(), order.end(), 0);
    starts.insert(starts.end(), {Numbers(count, 0), Numbers(count, 1), Numbers(count, 2), order});
    // Of the permutations that give a square image's shape, these keep its rows and columns.
    starts.insert(starts.end(), {Numbers{0, 3, 1, 2}, Numbers{0, 2, 3, 1}});
    for (const Shape& shape : shapes) {
        starts.push_back(shape);
        if (shape.size() > 2) {
            starts.emplace_back(shape.begin() + 1, shape.end() - 1);
        }
    }
    std::ranges::move(reader.sizesAcrossOutputs(), std::back_inserter(starts));
    std::erase_if(starts, [&](const Numbers& list) { return list.size() != count; });
    return starts;
}

/// The lists one step away. Paddings come in pairs, which are mostly equal, so those come first.
std::vector<Numbers> stepsFrom(const Numbers& list, const std::set<std::int64_t>& numbers, bool holdsPairs) {
    std::vector<Numbers> lists;
    for (std::size_t index = 0; holdsPairs && index + 1 < list.size(); index += 2) {
        for (const std::int64_t number : numbers) {
            Numbers& next = lists.emplace_back(list);
            next[index] = next[index + 1] = number;
        }
    }
    for (std::size_t index = list.size(); index-- > 0;) {
        for (const std::int64_t number : numbers) {
            lists.emplace_back(list)[index] = number;
        }
        for (std::size_t other = 0; other < index; ++other) {
            Numbers& swapped = lists.emplace_back(list);
            std::swap(swapped[index], swapped[other]);
        }
    }
    return lists;
}

std::optional<Numbers> findValues(const Reader& reader, TensorId id, TensorType type, const Shape& shape,
                                  const Numbers& kept) {
    const std::int64_t count = elementCount(shape).value_or(0);
    if (count < 1 || count > longestList || (type != TensorType::INT32 && type != TensorType::INT64)) {
        return std::nullopt;
    }
    const std::vector<Shape> shapes = reader.shapesBeside(id);
    const std::set<std::int64_t> numbers = numbersSuggestedBy(shapes);
    const auto misfitsOf = [&](const Numbers& list) {
        return reader.misfitsWith(id, {.constant = true, .type = type, .shape = shape, .values = list})
            .value_or(INT32_MAX);
    };
    const std::vector<Numbers> starts = startsFor(reader, shapes, std::size_t(count), kept);
    if (const auto found = std::ranges::find(starts, 0, misfitsOf); found != starts.end()) {
        return *found;
    }
    for (Numbers list : starts) {
        for (int misfits = misfitsOf(list); misfits > 0;) {
            const std::vector<Numbers> steps = stepsFrom(list, numbers, shape.size() == 2);
            const auto better =
                std::ranges::find_if(steps, [&](const Numbers& step) { return misfitsOf(step) < misfits; });
            if (better == steps.end()) {
                break;
            }
            list = *better;
            misfits = misfitsOf(list);
            if (misfits == 0) {
                return list;
            }
        }
    }
    return std::nullopt;
}

/// The shapes that the operand may have had, if the one that it has is refused.
std::vector<Shape> shapesForOperand(const Proposal& proposal, const Reader& reader, TensorId id) {
    const Shape stored = proposal.model.tensor(id).dims();
    if (proposal.diagnostic.code != Code::INPUT_SHAPE) {
        return {stored};
    }
    std::vector<Shape> shapes;
    std::set<std::int64_t> lengths{1, 2, std::ssize(proposal.op->outputs)};
    for (const Shape& shape : reader.shapesBeside(id)) {
        lengths.insert(std::ssize(shape));
    }
    for (const std::int64_t length : lengths) {
        shapes.push_back(stored.size() == 2 ? Shape{length, 2} : Shape{length});
    }
    std::erase(shapes, stored);
    return shapes;
}

void recoverOperand(Proposal& proposal, const Reader& reader, std::size_t slot) {
    const Model& model = proposal.model;
    const TensorId id = proposal.op->input(slot);
    const Tensor& tensor = model.tensor(id);
    const bool isGiven = model.isInput(id) && proposal.place.subgraph == 0;
    const bool varies = model.isInput(id) || model.producer(id).valid();
    const bool isLost = !varies && !model.isConstant(id);
    // One that is computed may differ from run to run, unless the stored shapes could not hold then.
    if (varies && !isGiven &&
        (factsWithValues(model, id).hasAllValues() ||
         reader.misfitsWith(id, storedFacts(model, id)).value_or(0) == 0)) {
        return;
    }
    if (!varies && !isLost && proposal.diagnostic.code != Code::INPUT_SHAPE) {
        return;
    }
    const Numbers kept = constantIntegers(model, id, longestList).value_or(Numbers());
    for (const Shape& shape : shapesForOperand(proposal, reader, id)) {
        const std::optional<Numbers> values = findValues(reader, id, tensor.type, shape, kept);
        if (!values) {
            continue;
        }
        const std::string list = formatList(*values);
        const bool changesTensor = (isGiven || isLost) && shape == tensor.dims();
        const std::string name = proposal.referenceTo(Object::of(id));
        proposal.offer(fmt::format("{} {} {} {}, which gives the stored shape", varies ? "Freeze" : "Set",
                                   proposal.definition->inputName(slot), varies ? "at" : "to", list),
                       !changesTensor
                           ? fmt::format("constant {}.inputs[{}] {} {} {} keep-shapes", proposal.opName(),
                                         slot, nameOf(tensor.type), script::shapeArgument(shape), list)
                       : isGiven ? fmt::format("to-constant {} {} keep-shapes", name, list)
                                 : fmt::format("set {}.values {} keep-shapes", name, list));
        proposal.notes.emplace_back("the values are read off the stored shapes, which others may give too");
        return;
    }
}

/// For the input at the place or, where the place names none, for each shape operand.
void recoverValues(Proposal& proposal) {
    if (proposal.isExplained) {
        return;
    }
    const Reader reader(proposal.shared, proposal.place.op);
    for (std::size_t slot = 0; reader.definition() != nullptr && slot < proposal.op->inputs.size(); ++slot) {
        const Operand* operand = proposal.definition->input(slot);
        if (operand != nullptr && operand->role == Role::Structure && proposal.input(slot) != nullptr &&
            (proposal.place.input < 0 || std::cmp_equal(slot, proposal.place.input))) {
            recoverOperand(proposal, reader, slot);
        }
    }
}

// Shapes.

/// The shapes that one slip turns into this one: a leading dimension lost or gained, or one size changed.
std::vector<Shape> shapesNear(const Shape& shape, const std::vector<Shape>& others) {
    std::set<std::int64_t> sizes = numbersSuggestedBy(others);
    sizes.erase(0);
    std::vector<Shape> shapes;
    if (!shape.empty()) {
        shapes.emplace_back(shape.begin() + 1, shape.end());
    }
    for (std::size_t axis = shape.size(); axis-- > 0;) {
        std::set<std::int64_t> near = sizes;
        near.insert({shape[axis] + 1, std::max<std::int64_t>(shape[axis] - 1, 1)});
        for (const std::int64_t size : near) {
            shapes.emplace_back(shape)[axis] = size;
        }
    }
    for (const std::int64_t size : sizes) {
        Shape& longer = shapes.emplace_back(shape);
        longer.insert(longer.begin(), size);
    }
    // A size of 1 fits wherever broadcasting does, so it is the last guess.
    std::ranges::stable_sort(shapes, {}, [&](const Shape& each) {
        return std::pair(std::ranges::count(others, each) == 0,
                         each.size() == shape.size() &&
                             std::ranges::count(each, 1) > std::ranges::count(shape, 1));
    });
    shapes.insert(shapes.end(), others.begin(), others.end());
    shapes.emplace_back();
    return shapes;
}

void fitModelInputs(Proposal& proposal) {
    const Model& model = proposal.model;
    if (!proposal.diagnostic.isWrongForEverybody() || proposal.place.subgraph != 0) {
        return;
    }
    const Reader reader(proposal.shared, proposal.place.op);
    std::vector<TensorId> inputs = proposal.op->inputs;
    std::ranges::stable_partition(inputs, [&](TensorId id) { return id == proposal.place.tensor; });
    std::set<TensorId> seen;
    std::size_t offers = 0;
    for (const TensorId id : inputs) {
        TensorFacts facts = storedFacts(model, id);
        if (reader.definition() == nullptr || !model.isInput(id) || !seen.insert(id).second || !facts.shape ||
            std::ssize(*facts.shape) > longestList || offers == mostOffers) {
            continue;
        }
        const Shape stored = *facts.shape;
        // Some faults are seen only by the whole check, and then any shape would seem to cure them.
        if (reader.misfitsWith(id, facts) == 0) {
            return;
        }
        for (const Shape& shape : shapesNear(stored, reader.shapesBeside(id))) {
            facts.shape = shape;
            if (reader.misfitsWith(id, facts) == 0 && allReadersAccept(proposal, id, facts)) {
                ++offers;
                proposal.offer(
                    fmt::format("Give the model's input {} the shape {}, which gives the stored outputs",
                                labelOf(model, id), formatShape(shape)),
                    fmt::format("set {}.shape {} keep-shapes", proposal.referenceTo(Object::of(id)),
                                formatList(shape)));
                break;
            }
        }
    }
}

/// The data of a constant may be right, and its type or shape wrong.
void inferFromData(Proposal& proposal) {
    using enum TensorType;
    const Tensor& tensor = *proposal.tensor;
    const TensorId id = proposal.place.tensor;
    const auto size = std::int64_t(proposal.model.data(id).size());
    const std::int64_t count = elementCount(tensor.shape).value_or(0);
    if (std::ssize(tensor.shape) > longestList || tensor.sparsity) {
        return;
    }
    for (const TensorType type : {FLOAT32, INT32, INT64, FLOAT16, INT16, INT8, UINT8, BOOL}) {
        const bool fitsData = size == 0 ? proposal.model.isInput(id) : storageSize(type, count) == size;
        if (type != tensor.type && fitsData &&
            allReadersAccept(proposal, id, TensorFacts::of(type, tensor.dims()))) {
            proposal.offer(
                fmt::format("Declare it {}, which its {}readers fit", nameOf(type),
                            size == 0 ? "" : "data and its "),
                fmt::format("set {}.type {} keep-bytes keep-shapes", proposal.tensorName(), nameOf(type)));
        }
    }
    for (std::size_t axis = 0; axis < tensor.shape.size() && count > 0 && size > 0; ++axis) {
        const std::int64_t slab = storageSize(tensor.type, count / tensor.shape[axis]).value_or(0);
        Shape shape = tensor.shape;
        shape[axis] = slab > 0 && size % slab == 0 ? size / slab : 0;
        if (shape[axis] > 0 && shape != tensor.shape &&
            allReadersAccept(proposal, id, TensorFacts::of(tensor.type, shape))) {
            proposal.offer(
                fmt::format("Give it the shape {}, which its data and its readers fit", formatShape(shape)),
                fmt::format("set {}.shape {} keep-shapes", proposal.tensorName(), formatList(shape)));
        }
    }
}

} // namespace

std::vector<FixRule> operandFixRules() {
    using enum FixRule::Needs;
    return {{"recover-values", recoverValues, Operator},
            {"fit-input", fitModelInputs, Operator},
            {"infer-from-data", inferFromData, Tensor}};
}

} // namespace circlet::verifier
