// The search knows no operator. Its knobs are the whole-number fields of the options table and the small
// constants in the role of `Structure`. For each it tries values that the shapes suggest (small numbers,
// sizes, and their differences and ratios), and asks the operator's own rule whether the stored outputs
// result.
#include "core/verify/fixes/single_change.h"

#include "core/ops/inference.h"

#include <bit>
#include <numeric>
#include <set>

namespace circlet::verifier {
namespace {

using Numbers = std::vector<std::int64_t>;

constexpr std::size_t longestList = 16;
constexpr std::size_t mostPerKnob = 4;
constexpr std::size_t mostChanges = 8;
constexpr std::int64_t mostAttemptsPerOperator = 4000;
constexpr std::size_t mostOperands = 256;

enum class Fit : std::uint8_t { None, Loose, Exact };

bool isStorable(std::int64_t number) {
    return std::in_range<std::int32_t>(number);
}

class Searcher {
public:
    Searcher(const Model& model, OpId id, const OperatorDefinition& definition, std::int64_t& attemptsLeft)
        : model_(model), op_(model.op(id)), definition_(definition), attemptsLeft_(attemptsLeft),
          lastAttempt_(std::max<std::int64_t>(attemptsLeft - mostAttemptsPerOperator, 0)),
          inputs_(inputFacts(model, definition, op_)) {
        const int data = definition.slotOf(Role::Data);
        if (data >= 0 && std::cmp_less(data, inputs_.size())) {
            from_ = inputs_[std::size_t(data)].shape.value_or(Shape());
        }
        to_ = storedFacts(model, op_.output()).shape.value_or(Shape());
        collectSuggestions();
    }

    std::vector<SingleChange> search(std::string_view blamed) {
        const schema::Table* table = definition_.optionsTable;
        if (table != nullptr && (!op_.options || op_.options.table() == table)) {
            for (const schema::Field& field : table->fields) {
                searchOption(field, field.name == blamed);
            }
        }
        // `infer` passes over some faults, and then any operand would seem to cure them.
        if (fitOf(infer(model_, definition_, op_, inputs_)) == Fit::None) {
            for (std::size_t slot = 0; slot < inputs_.size(); ++slot) {
                searchOperand(slot);
            }
        }
        std::ranges::stable_sort(ranked_, {}, &Ranked::rank);
        std::vector<SingleChange> changes;
        for (Ranked& each : std::span(ranked_).first(std::min(ranked_.size(), mostChanges))) {
            changes.push_back(std::move(each.change));
        }
        return changes;
    }

private:
    struct Ranked {
        int rank = 0;
        SingleChange change;
    };

    void collectSuggestions() {
        constexpr std::int64_t largestSmall = 8;
        for (std::int64_t number = 0; number <= largestSmall; ++number) {
            suggested_.insert(number);
        }
        suggested_.insert({std::ssize(op_.inputs), std::ssize(op_.outputs)});
        if (from_.size() > longestList || to_.size() > longestList) {
            from_ = to_ = {};
        }
        for (const Shape* shape : {&from_, &to_}) {
            suggested_.insert(shape->begin(), shape->end());
        }
        for (std::size_t axis = 0; axis < std::min(from_.size(), to_.size()); ++axis) {
            const auto [small, large] = std::minmax(from_[axis], to_[axis]);
            if (small > 0) {
                suggested_.insert(
                    {large - small, large - small + 1, large / small, (large + small - 1) / small});
            }
        }
        std::erase_if(suggested_, [](std::int64_t number) { return number < 0; });
    }

    Fit fitOf(const Inference& inference) const {
        if (inference.firstError() != nullptr || inference.outputs.size() != op_.outputs.size()) {
            return Fit::None;
        }
        Fit fit = Fit::Exact;
        for (std::size_t slot = 0; slot < op_.outputs.size(); ++slot) {
            TensorFacts stored = storedFacts(model_, op_.outputs[slot]);
            const TensorFacts& inferred = inference.outputs[slot];
            // Converters write no shape where they cannot tell it.
            if (stored.shape == Shape() && inferred.shape && !isStatic(*inferred.shape)) {
                stored.shape.reset();
            }
            if ((stored.type && inferred.type && stored.type != inferred.type) ||
                (stored.shape && inferred.shape && !shapesAgree(*stored.shape, *inferred.shape))) {
                return Fit::None;
            }
            fit = stored.shape == inferred.shape ? fit : Fit::Loose;
        }
        return fit;
    }

    /// Of the values that fit, those that fit best. A negative number mostly spells a positive one anew, so
    /// it is kept only where it fits better.
    template <class Attempt>
    std::vector<SingleChange> fitting(const std::vector<FieldValue>& values, const FieldValue& present,
                                      const Attempt& attempt) {
        std::vector<SingleChange> found;
        std::pair<Fit, std::ptrdiff_t> best{Fit::None, 0};
        for (const FieldValue& value : values) {
            if (attemptsLeft_ <= lastAttempt_) {
                break;
            }
            --attemptsLeft_;
            const Fit fit = value == present ? Fit::None : fitOf(attempt(value));
            const std::pair score(fit, -negativesAdded(value, present));
            if (fit == Fit::None || score < best) {
                continue;
            }
            if (std::exchange(best, score) != score) {
                found.clear();
            }
            if (found.size() < mostPerKnob && std::ranges::count(found, value, &SingleChange::value) == 0) {
                found.push_back({.value = value, .isExact = fit == Fit::Exact});
            }
        }
        return found;
    }

    static std::ptrdiff_t negativesAdded(const FieldValue& value, const FieldValue& present) {
        const auto* list = value.get<Numbers>();
        const auto* was = present.get<Numbers>();
        if (list == nullptr) {
            return *value.get<std::int64_t>() < 0 ? 1 : 0;
        }
        std::ptrdiff_t count = 0;
        for (std::size_t index = 0; index < list->size(); ++index) {
            const bool isNew = was == nullptr || index >= was->size() || (*was)[index] != (*list)[index];
            count += isNew && (*list)[index] < 0 ? 1 : 0;
        }
        return count;
    }

    /// stride_w for stride_h, and the like: the two are mostly equal.
    std::optional<std::int64_t> valueOfTwin(const schema::Field& field, const Options& options) const {
        using Words = std::pair<std::string_view, std::string_view>;
        for (const auto& [word, other] :
             {Words{"_width", "_height"}, Words{"_height", "_width"}, Words{"_w", "_h"}, Words{"_h", "_w"}}) {
            std::string name = field.name;
            if (const std::size_t at = name.find(word); at != std::string::npos) {
                name.replace(at, word.size(), other);
                const auto* number = options.has(name) ? options.value(name).get<std::int64_t>() : nullptr;
                return number != nullptr ? std::optional(*number) : std::nullopt;
            }
        }
        return std::nullopt;
    }

    Numbers numbersFor(const schema::Field& field, std::int64_t present) const {
        if (field.kind == schema::Kind::Bool) {
            return {present == 0 ? 1 : 0};
        }
        Numbers numbers;
        if (field.name.ends_with("_mask")) {
            // Those that differ in the fewest bits come first.
            constexpr std::size_t mostBits = 6;
            numbers.resize(std::size_t{1} << std::min(std::max(from_.size(), to_.size()), mostBits));
            std::iota(numbers.begin(), numbers.end(), 0);
            std::ranges::stable_sort(
                numbers, {}, [&](std::int64_t mask) { return std::popcount(std::uint64_t(mask ^ present)); });
            return numbers;
        }
        if (const auto* usual = definition_.initialOptions.value(field).get<std::int64_t>()) {
            numbers.push_back(*usual);
        }
        if (field.kind == schema::Kind::Enum) {
            std::ranges::transform(field.enumeration->members, std::back_inserter(numbers),
                                   &schema::Member::value);
        } else {
            numbers.insert(numbers.end(), suggested_.begin(), suggested_.end());
        }
        return numbers;
    }

    void searchOption(const schema::Field& field, bool isBlamed) {
        using enum schema::Kind;
        const bool isWhole =
            field.kind == Integer || (!field.isVector && (field.kind == Bool || field.kind == Enum));
        if (!isWhole || field.deprecated || field.refersTo != schema::Reference::None) {
            return;
        }
        Operator attempt = op_;
        attempt.options = effectiveOptions(definition_, op_);
        const FieldValue present = attempt.options.value(field);
        const std::optional<std::int64_t> twin = valueOfTwin(field, attempt.options);
        const auto fitsField = [&](std::int64_t number) {
            return number >= field.minimum() && number <= field.maximum();
        };
        std::vector<FieldValue> values;
        if (field.isVector) {
            for (Numbers& list : listsNear(attempt.options.integers(field.name), true)) {
                if (std::ranges::all_of(list, fitsField)) {
                    values.emplace_back(std::move(list));
                }
            }
        } else {
            Numbers numbers = numbersFor(field, attempt.options.integer(field.name));
            numbers.insert(numbers.begin(), twin ? 1 : 0, twin.value_or(0));
            std::ranges::copy_if(numbers, std::back_inserter(values), fitsField);
        }
        int rank = 0;
        for (SingleChange& change : fitting(values, present, [&](const FieldValue& value) {
                 attempt.options.set(field, value);
                 return check(model_, definition_, attempt);
             })) {
            // Making a pair equal is likelier than anything else, and making it unequal less likely.
            const int pairing = !twin ? 1 : change.value == FieldValue(*twin) ? 0 : 2;
            change.field = &field;
            ranked_.push_back({(isBlamed ? 0 : 100) + 10 * rank++ + pairing, std::move(change)});
        }
    }

    /// What one element might have been. It may go with the same element of another operand, as `end` does
    /// with `begin`, or with its neighbour, as the two sides of a padding do.
    std::set<std::int64_t> numbersAt(const Numbers& list, std::size_t index) const {
        std::set<std::int64_t> numbers = suggested_;
        numbers.insert(-1);
        const std::size_t axis = list.size() == 2 * to_.size() ? index / 2 : index;
        if (axis >= to_.size()) {
            return numbers;
        }
        const std::int64_t size = to_[axis];
        const std::int64_t whole = axis < from_.size() ? from_[axis] : 0;
        if ((index ^ 1U) < list.size() && isStorable(list[index ^ 1U])) {
            numbers.insert(std::abs(size - whole) - list[index ^ 1U]);
        }
        for (const TensorFacts& input : std::span(inputs_).first(std::min(inputs_.size(), longestList))) {
            if (input.values && input.values->size() == list.size() && isStorable((*input.values)[index])) {
                const std::int64_t other = (*input.values)[index];
                numbers.insert({other + size, other - size});
            }
        }
        return numbers;
    }

    /// The lists that one slip turns into this one: an element changed, two swapped, one added or lost, or
    /// the whole of it replaced.
    std::vector<Numbers> listsNear(const Numbers& list, bool lengthIsOpen) const {
        constexpr std::size_t longestPermuted = 5;
        std::vector<Numbers> lists;
        if (list.size() > longestList) {
            return lists;
        }
        for (std::size_t index = 0; index < list.size(); ++index) {
            for (const std::int64_t number : numbersAt(list, index)) {
                lists.emplace_back(list)[index] = number;
            }
        }
        for (std::size_t first = 0; first < list.size(); ++first) {
            for (std::size_t second = 0; second < first; ++second) {
                Numbers& swapped = lists.emplace_back(list);
                std::swap(swapped[first], swapped[second]);
            }
        }
        for (std::size_t index = 0; lengthIsOpen && index < list.size(); ++index) {
            Numbers& shorter = lists.emplace_back(list);
            shorter.erase(shorter.begin() + std::ptrdiff_t(index));
        }
        for (std::int64_t axis = 0; lengthIsOpen && axis < std::ssize(from_); ++axis) {
            Numbers& longer = lists.emplace_back(list);
            longer.insert(std::ranges::find_if(longer, [&](std::int64_t other) { return other > axis; }),
                          axis);
        }
        if (lengthIsOpen || list.size() == to_.size()) {
            lists.push_back(to_);
        }
        if (list.size() + 2 == to_.size()) {
            lists.emplace_back(to_.begin() + 1, to_.end() - 1);
        }
        Numbers order(list.size());
        std::iota(order.begin(), order.end(), 0);
        if (list.size() <= longestPermuted && std::ranges::is_permutation(list, order)) {
            do {
                lists.push_back(order);
            } while (std::ranges::next_permutation(order).found);
        }
        return lists;
    }

    void searchOperand(std::size_t slot) {
        const Operand* operand = definition_.input(slot);
        const TensorFacts original = inputs_[slot];
        if (operand == nullptr || operand->role != Role::Structure || !original.constant ||
            !original.hasAllValues() || !original.shape) {
            return;
        }
        const bool isVector = original.shape->size() == 1;
        std::vector<FieldValue> values;
        for (Numbers& list : listsNear(*original.values, isVector)) {
            if (!list.empty() && std::ranges::all_of(list, isStorable)) {
                values.emplace_back(std::move(list));
            }
        }
        int rank = 0;
        for (SingleChange& change : fitting(values, *original.values, [&](const FieldValue& value) {
                 const Numbers& list = inputs_[slot].values.emplace(*value.get<Numbers>());
                 inputs_[slot].shape = isVector ? Shape{std::ssize(list)} : original.shape;
                 return infer(model_, definition_, op_, inputs_);
             })) {
            change.slot = int(slot);
            ranked_.push_back({100 + 10 * rank++, std::move(change)});
        }
        inputs_[slot] = original;
    }

    const Model& model_;
    const Operator& op_;
    const OperatorDefinition& definition_;
    std::int64_t& attemptsLeft_;
    std::int64_t lastAttempt_;
    std::vector<TensorFacts> inputs_;
    /// The shapes of the first data input and of the first output.
    Shape from_;
    Shape to_;
    std::set<std::int64_t> suggested_;
    std::vector<Ranked> ranked_;
};

} // namespace

const std::vector<SingleChange>& ChangeSearch::changesFor(OpId id, std::string_view blamed) {
    const auto [entry, isNew] = found_.try_emplace(id);
    const Operator& op = model_.op(id);
    const OperatorDefinition* definition = findDefinition(model_, op);
    if (isNew && attemptsLeft_ > 0 && definition != nullptr && definition->isChecked() &&
        op.inputs.size() + op.outputs.size() <= mostOperands) {
        entry->second = Searcher(model_, id, *definition, attemptsLeft_).search(blamed);
    }
    return entry->second;
}

} // namespace circlet::verifier
