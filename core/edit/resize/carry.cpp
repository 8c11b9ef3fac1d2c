#include "core/edit/resize/carry.h"

#include "core/base/text.h"
#include "core/edit/follow_shapes.h"
#include "core/edit/operands.h"
#include "core/edit/resize/evidence.h"
#include "core/edit/resize/loops.h"
#include "core/edit/resize/rewrite.h"
#include "core/ops/inference.h"
#include "core/ops/resize/site.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <map>
#include <set>

namespace circlet::resize {
namespace {

constexpr int deepestCall = 64;

/// An error that names its operator already.
class Stopped : public Error {
public:
    using Error::Error;
};

class Carrier final : public Knowledge {
public:
    Carrier(EditCall& call, std::span<const Answer> answers)
        : call_(call), before_(call.before()), evidence_(before_), dims_(before_.tensorSlots()),
          isRead_(before_.tensorSlots()), isEntered_(static_cast<std::size_t>(before_.subgraphCount())) {
        for (const Answer& answer : answers) {
            questions_[answer.op].answers.insert(answer.word);
        }
    }

    bool run(std::span<const NewShape> shapes) {
        std::set<int> roots;
        for (const NewShape& shape : shapes) {
            resizeInput(shape);
            roots.insert(before_.subgraphOf(shape.input));
        }
        for (const int root : roots) {
            pinOtherInputs(root);
            enter(root, 0);
        }
        checkAnswersWereUsed();
        return needsRun_;
    }

    const Dims* changedDims(TensorId id) const override {
        return before_.contains(id) && !dims_[id.slot()].empty() ? &dims_[id.slot()] : nullptr;
    }

    Terms termsOf(TensorId id) const override {
        const auto found = terms_.find(id);
        return found != terms_.end() ? found->second : Terms();
    }

    Outlook outlook(Axis axis) const override { return evidence_.outlook(axis); }

    std::span<const Factor> changedFrom(std::int64_t size) const override {
        const auto found = changedFrom_.find(size);
        return found != changedFrom_.end() ? found->second : std::span<const Factor>();
    }

    std::size_t choose(OpId id, const std::vector<Reading>& readings, bool tells) override {
        Assumption assumption{.op = id};
        if (const auto found = questions_.find(id); found != questions_.end()) {
            Questions& questions = found->second;
            for (std::size_t i = 0; i < readings.size(); ++i) {
                questions.offered.push_back(readings[i].answer);
                if (!assumption.chosen && questions.answers.contains(readings[i].answer)) {
                    questions.used.insert(readings[i].answer);
                    assumption.chosen = i;
                }
            }
        }
        if (tells && !assumption.chosen) {
            return 0;
        }
        assumption.place = placeOf(before_, id);
        for (const Reading& reading : readings) {
            assumption.readings.push_back(
                {fmt::format("assume {} {}", script::summarize(before_, id), reading.answer),
                 reading.meaning});
        }
        lastAssumed_ = assumption.chosen ? lastAssumed_ : assumption.text();
        call_.addAssumption(assumption);
        return assumption.chosen.value_or(0);
    }

private:
    struct Questions {
        std::set<std::string> answers;
        std::set<std::string> used;
        std::vector<std::string> offered;
    };

    void resizeInput(const NewShape& shape) {
        const Tensor& old = before_.tensor(shape.input);
        call_.editor().changeTensor(shape.input, [&](Tensor& tensor) { tensor.setDims(shape.dims); });
        Dims dims = storedDims(old);
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            Factor& size = dims[axis][0];
            size.is = shape.dims[axis];
            // A lone dimension is a signal's length.
            size.origin = dims.size() == 1 && size.was > 1 ? 1 : static_cast<int>(axis);
            if (size.growsFromOne() && !size.isBatch()) {
                doubtLengthOfOne(shape.input, axis);
            }
        }
        needsRun_ = needsRun_ || old.shape.size() != shape.dims.size();
        track(shape.input, std::move(dims));
    }

    void doubtLengthOfOne(TensorId input, std::size_t axis) {
        constexpr std::string_view why =
            "at a size of 1, converters leave out masks, transposes and the like";
        const std::string name = script::summarize(before_, input);
        const OpId reader = earliestReader(before_, input);
        if (!reader.valid()) {
            call_.addAssumption(
                {.place = name,
                 .readings = {
                     {"", fmt::format("needs no operator at any size of dimension {} ({})", axis, why)}}});
            return;
        }
        choose(reader,
               {{fmt::format("length{}=any", axis),
                 fmt::format("and the operators after it hold for any size of dimension {} of {} ({})", axis,
                             name, why)}},
               false);
    }

    void pinOtherInputs(int subgraph) {
        for (const TensorId id : before_.subgraph(subgraph).inputs) {
            const Shape was = before_.contains(id) ? before_.tensor(id).dims() : Shape();
            for (std::size_t axis = 0; axis < was.size(); ++axis) {
                if (was[axis] != dynamicDim && was[axis] == call_.model().tensor(id).dims()[axis]) {
                    evidence_.hint({id, axis}, Hint::Pinned);
                }
            }
        }
    }

    void track(TensorId id, Dims dims) {
        constexpr std::size_t mostTwins = 4;
        bool changes = false;
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            changes = changes || std::ranges::any_of(dims[axis], &Factor::changes);
            if (const Factor size = productOf(dims[axis]); size.outdates()) {
                evidence_.record({id, axis}, size);
                std::vector<Factor>& twins = changedFrom_[size.was];
                if (twins.size() < mostTwins && std::ranges::count(twins, size) == 0) {
                    twins.push_back(size);
                }
            }
        }
        // Whatever must match the tensor's other dimensions cannot take the growth.
        for (std::size_t axis = 0; changes && axis < dims.size(); ++axis) {
            if (const Factor size = productOf(dims[axis]); !size.changes() && !size.wasDynamic) {
                evidence_.hint({id, axis}, Hint::Pinned);
            }
        }
        if (changes && isRead_[id.slot()]) {
            fail("{} is read before it is computed; sort the operators first",
                 script::summarize(before_, id));
        }
        dims_[id.slot()] = changes ? std::move(dims) : Dims();
    }

    void enter(int subgraph, int depth) {
        if (isEntered_[static_cast<std::size_t>(subgraph)]) {
            return;
        }
        isEntered_[static_cast<std::size_t>(subgraph)] = true;
        for (const OpId id : before_.operators(subgraph)) {
            call_.progress().checkCancelled();
            try {
                visit(id, depth);
            } catch (const Stopped&) {
                throw;
            } catch (const Error& error) {
                fail<Stopped>("the new size stops at {}: {}{}", placeOf(before_, id), error.what(),
                              lastAssumed_.empty() ? "" : ". On the way there it " + lastAssumed_);
            }
        }
    }

    bool hasComputedStructure(const OperatorDefinition& definition, const Operator& op) const {
        for (std::size_t slot = 0; slot < op.inputs.size(); ++slot) {
            const Operand* operand = definition.input(slot);
            if (operand != nullptr && operand->role == Role::Structure &&
                before_.producer(op.inputs[slot]).valid()) {
                return true;
            }
        }
        return false;
    }

    void visit(OpId id, int depth) {
        const Operator& op = before_.op(id);
        const bool isReached = std::ranges::any_of(op.inputs, [&](TensorId input) {
            return before_.contains(input) && call_.model().contains(input) &&
                   (changedDims(input) != nullptr ||
                    call_.model().tensor(input).shape != before_.tensor(input).shape);
        });
        for (const TensorId input : op.inputs) {
            if (before_.contains(input)) {
                isRead_[input.slot()] = true;
            }
        }
        const OperatorDefinition* definition = findDefinition(before_, op);
        if (definition == nullptr || !definition->isChecked()) {
            if (isReached) {
                fail("nothing is known about how its outputs follow its inputs");
            }
            return;
        }
        if (!call_.model().contains(id)) {
            return;
        }
        Site site(before_, call_.model(), *definition, id, *this);
        const ResizeRule& rule = definition->resizing;
        if (rule.adapt != nullptr) {
            rule.adapt(site);
        }
        const Terms terms = definition->has(Trait::MovesData) || definition->family == Family::Quantization
                                ? termsOf(site.input)
                                : site.rewrite.terms;
        if (terms.count.outdates()) {
            terms_[op.output()] = terms;
        }
        const bool calls = definition->has(Trait::CallsSubgraphs) && followCalls(site, depth);
        if (isReached || calls || site.rewrite.changesOperator() || hasComputedStructure(*definition, op)) {
            rule.link(site);
            keepLinks(site);
            applyRewrite(call_, id, site.rewrite, successors_);
            updateOutputs(site, isReached);
        }
    }

    /// False if nothing about the call has changed.
    bool followCalls(Site& site, int depth) {
        const bool loops = site.definition.opcode == Opcode::WHILE;
        std::map<int, Dims> arguments;
        if (loops) {
            std::ranges::move(adaptLoop(call_, site), std::inserter(arguments, arguments.end()));
        }
        for (std::size_t slot = 0; slot < site.op.inputs.size(); ++slot) {
            if (const Dims* dims = changedDims(site.op.inputs[slot])) {
                arguments[static_cast<int>(slot)] = *dims;
            }
        }
        if (depth >= deepestCall) {
            fail("calls are nested more than {} deep", deepestCall);
        }
        for (const std::int64_t index : calledSubgraphs(site.op)) {
            if (before_.hasSubgraph(index)) {
                pass(site, static_cast<int>(index), arguments);
                enter(static_cast<int>(index), depth + 1);
            }
        }
        if (loops) {
            checkLoop(site);
            needsRun_ = needsRun_ || !arguments.empty();
        }
        return !arguments.empty();
    }

    void pass(Site& site, int subgraph, const std::map<int, Dims>& arguments) {
        const Subgraph& callee = before_.subgraph(subgraph);
        const std::size_t count = argumentsFor(site.op, callee).size();
        for (std::size_t i = 0; i < count; ++i) {
            const TensorId parameter = callee.inputs[i];
            const std::size_t slot = site.op.inputs.size() - count + i;
            const auto given = arguments.find(static_cast<int>(slot));
            if (!before_.contains(parameter)) {
                continue;
            }
            const Tensor& old = before_.tensor(parameter);
            Dims dims = storedDims(old);
            if (given != arguments.end() && given->second.size() != dims.size()) {
                loseTrack(site);
            } else if (given != arguments.end()) {
                for (std::size_t axis = 0; axis < dims.size(); ++axis) {
                    // Where the subgraph takes any size, it stays so.
                    const bool takesAny =
                        dims[axis][0].wasDynamic && !productOf(given->second[axis]).wasDynamic;
                    dims[axis] = takesAny ? dims[axis] : given->second[axis];
                }
            }
            const Shape shape = newShapeOf(dims);
            if (shape != call_.model().tensor(parameter).dims() &&
                isEntered_[static_cast<std::size_t>(subgraph)]) {
                fail("subgraph {} is called from elsewhere too, with other sizes", subgraph);
            }
            if (!isEntered_[static_cast<std::size_t>(subgraph)] && given != arguments.end()) {
                if (shape != old.dims()) {
                    call_.editor().changeTensor(parameter, [&](Tensor& tensor) { tensor.setDims(shape); });
                }
                track(parameter, std::move(dims));
            }
        }
    }

    void loseTrack(Site& site) {
        if (std::exchange(lostAt_, site.id) != site.id) {
            site.assume("shapes=any",
                        "leads to operators that take any size: the file does not give the shapes there");
        }
        needsRun_ = true;
    }

    void updateOutputs(Site& site, bool isReached) {
        const Inference is = infer(call_.model(), site.id);
        const Inference was = infer(before_, site.id);
        if (const Diagnostic* error = is.firstError(); error != nullptr && was.firstError() == nullptr) {
            throw Error(error->message);
        }
        for (std::size_t slot = 0; slot < std::min(site.op.outputs.size(), is.outputs.size()); ++slot) {
            const TensorId id = site.op.outputs[slot];
            if (!before_.contains(id)) {
                continue;
            }
            const Tensor& old = before_.tensor(id);
            const std::optional<Shape>& inferred = is.outputs[slot].shape;
            const std::optional<Shape> earlier =
                slot < was.outputs.size() ? was.outputs[slot].shape : std::nullopt;
            Shape shape = followedDims(old, earlier, inferred).value_or(old.dims());
            if (earlier && inferred && earlier->size() != inferred->size()) {
                fail("its output would go from {} to {}, and the operators after it count on its rank",
                     formatShape(*earlier), formatShape(*inferred));
            }
            if (isReached && (!inferred || inferred->size() != old.shape.size()) &&
                !before_.consumers(id).empty()) {
                loseTrack(site);
            }
            for (std::size_t axis = 0; inferred && inferred->size() == shape.size() && axis < shape.size();
                 ++axis) {
                // A size that only a run gives, such as that of a loop's list of results, follows its like.
                const bool isStale = (*inferred)[axis] == dynamicDim && shape[axis] != dynamicDim;
                if (const std::optional<Factor> same = isStale ? outlook({id, axis}).same : std::nullopt) {
                    shape[axis] = same->is;
                    needsRun_ = true;
                }
            }
            if (slot == 0) {
                sharpen(shape, site.rewrite.output);
            }
            if (shape != old.dims()) {
                call_.editor().changeTensor(id, [&](Tensor& tensor) { tensor.setDims(shape); });
            }
            if (shape.size() == old.shape.size()) {
                track(id, outputDims(site, slot, shape));
            }
        }
    }

    /// Beside a dynamic dimension, inference cannot work out a -1 that the rule knows.
    static void sharpen(Shape& shape, const Dims& known) {
        for (std::size_t axis = 0; known.size() == shape.size() && axis < shape.size(); ++axis) {
            if (!known[axis].empty() && !productOf(known[axis]).wasDynamic &&
                productOf(known[axis]).is != dynamicDim) {
                shape[axis] = productOf(known[axis]).is;
            }
        }
    }

    /// Each is what the rule says, or the dimension of an input that it is linked to, or a new symbol.
    Dims outputDims(const Site& site, std::size_t slot, const Shape& shape) const {
        const TensorId id = site.op.outputs[slot];
        Dims dims = storedDims(before_.tensor(id));
        std::vector<bool> isSettled(dims.size());
        const auto offer = [&](std::size_t axis, const Dim& dim) {
            const Factor size = productOf(dim);
            const Factor own = productOf(dims[axis]);
            if (!dim.empty() && !isSettled[axis] && size.is == shape[axis] &&
                (own.wasDynamic || size.was == own.was)) {
                dims[axis] = dim;
                isSettled[axis] = size.origin != Factor::fixed;
            }
        };
        for (std::size_t axis = 0;
             slot == 0 && site.rewrite.output.size() == dims.size() && axis < dims.size(); ++axis) {
            offer(axis, site.rewrite.output[axis]);
        }
        for (const Link& link : site.links) {
            if (const Dims* from = changedDims(link.from.tensor); from != nullptr && link.to.tensor == id) {
                offer(link.to.index, (*from)[link.from.index]);
            }
        }
        const Dims* input = changedDims(site.input);
        for (std::size_t axis = 0; axis < dims.size(); ++axis) {
            if (productOf(dims[axis]).is == shape[axis]) {
                continue;
            }
            const std::optional<Factor> twin = outlook({id, axis}).same;
            const int inherited = input != nullptr && input->size() == dims.size()
                                      ? productOf((*input)[axis]).origin
                                      : Factor::fixed;
            dims[axis][0].is = shape[axis];
            dims[axis][0].origin = twin                         ? twin->origin
                                   : inherited != Factor::fixed ? inherited
                                                                : static_cast<int>(axis);
        }
        return dims;
    }

    void checkAnswersWereUsed() const {
        for (const auto& [id, questions] : questions_) {
            for (const std::string& answer : questions.answers) {
                if (!questions.used.contains(answer)) {
                    fail("{} cannot be read as {} at this size; {}", placeOf(before_, id),
                         script::shown(answer),
                         questions.offered.empty() ? "it leaves nothing to choose"
                                                   : "it offers " + joined(questions.offered, ", "));
                }
            }
        }
    }

    EditCall& call_;
    const Model& before_;
    Evidence evidence_;
    /// By tensor; empty unless one of its dimensions has changed.
    std::vector<Dims> dims_;
    std::vector<bool> isRead_;
    std::vector<bool> isEntered_;
    std::unordered_map<TensorId, Terms> terms_;
    std::unordered_map<std::int64_t, std::vector<Factor>> changedFrom_;
    std::map<OpId, Questions> questions_;
    Successors successors_;
    std::string lastAssumed_;
    OpId lostAt_;
    bool needsRun_ = false;
};

} // namespace

bool carryShapes(EditCall& call, std::span<const NewShape> shapes, std::span<const Answer> answers) {
    return Carrier(call, answers).run(shapes);
}

std::string placeOf(const Model& model, OpId id) {
    return fmt::format("{} ({})", script::summarize(model, id), script::describe(model, Object::of(id)));
}

} // namespace circlet::resize
