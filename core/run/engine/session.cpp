#include "core/run/engine/session.h"

#include "core/base/text.h"
#include "core/run/engine/program.h"
#include "core/run/inputs.h"

#include <algorithm>

namespace circlet::run {
namespace {

constexpr std::size_t deepestCall = 200;

double secondsSince(Session::Clock::time_point start) {
    return std::chrono::duration<double>(Session::Clock::now() - start).count();
}

void refuseMissingKernels(const Model& model, const std::vector<OpId>& operators) {
    OpId first;
    std::set<std::string> types;
    std::vector<std::string> places;
    for (const OpId id : operators) {
        if (registry().find(findDefinition(model, id)) == nullptr &&
            types.insert(model.typeName(id)).second) {
            first = first.valid() ? first : id;
            places.push_back(
                fmt::format("{} ({})", printable(model.typeName(id)), objectName(model, Object::of(id))));
        }
    }
    if (first.valid()) {
        throw RunError("there is no kernel for " + joined(places, ", "), first);
    }
}

void refuseCollectives(const Model& model, const std::vector<OpId>& operators) {
    for (const OpId id : operators) {
        if (findDefinition(model, id)->family == Family::Collective) {
            throw RunError(describeOperator(model, id) +
                               " talks to other ranks: run one model for each rank together",
                           id);
        }
    }
}

} // namespace

std::vector<OpId> reachableOperators(const Model& model, int subgraph, OpId stopAfter) {
    std::vector<OpId> operators;
    std::vector<std::int64_t> waiting{subgraph};
    std::set<std::int64_t> seen{subgraph};
    for (std::size_t next = 0; next < waiting.size(); ++next) {
        for (const OpId id : model.operators(static_cast<int>(waiting[next]))) {
            operators.push_back(id);
            for (const std::int64_t called : calledSubgraphs(model.op(id))) {
                if (model.hasSubgraph(called) && seen.insert(called).second) {
                    waiting.push_back(called);
                }
            }
            if (id == stopAfter) {
                break;
            }
        }
    }
    return operators;
}

Session::Session(Model model, EntryPoint entry, RunOptions options, Exchange* exchange, int rank)
    : model_(std::move(model)), entry_(std::move(entry)), options_(std::move(options)), exchange_(exchange),
      rank_(rank),
      context_{.budget = {options_.memoryLimit > 0 ? options_.memoryLimit : defaultMemoryLimit()},
               .progress = options_.progress,
               .threads = ThreadPool(options_.threads),
               .session = this} {
    const OpId last = options_.stopAfter;
    if (last.valid() && (!model_.contains(last) || model_.subgraphOf(last) != entry_.subgraph)) {
        fail("the operator to stop at is not in subgraph {}", entry_.subgraph);
    }
    const std::vector<OpId> operators = reachableOperators(model_, entry_.subgraph, last);
    refuseMissingKernels(model_, operators);
    if (exchange_ == nullptr) {
        refuseCollectives(model_, operators);
    }
}

Session::~Session() = default;

RunResult Session::run(const std::vector<Array>& inputs) {
    checkInputs(model_, entry_, inputs);
    if (!main_) {
        context_.progress.report("Preparing", 0);
        main_ = std::make_unique<Program>(*this, entry_, options_.stopAfter);
    }
    result_ = {};
    kept_.clear();
    timeIndex_.clear();
    callStack_ = {entry_.subgraph};
    result_.outputs = main_->run(inputs, true);
    result_.seconds = secondsSince(started_);
    return std::move(result_);
}

void Session::resetVariables() {
    if (main_) {
        main_->resetVariables();
    }
    called_.clear();
    calledOnce_.clear();
    std::ranges::fill(resources_, std::nullopt);
}

std::uint64_t Session::arenaBytes() const {
    return main_ ? main_->arenaBytes() : 0;
}

std::vector<Array> Session::call(std::int64_t subgraph, const std::vector<Array>& inputs) {
    if (!model_.hasSubgraph(subgraph)) {
        fail("it calls subgraph {}, which does not exist", subgraph);
    }
    if (std::ranges::count(callStack_, subgraph) > 0) {
        fail("it calls subgraph {}, which is already running", subgraph);
    }
    if (callStack_.size() >= deepestCall) {
        fail("subgraphs call each other more than {} deep", deepestCall);
    }
    std::unique_ptr<Program>& program = called_[subgraph];
    if (!program) {
        program =
            std::make_unique<Program>(*this, EntryPoint::ofSubgraph(model_, static_cast<int>(subgraph)));
    }
    callStack_.push_back(subgraph);
    std::vector<Array> outputs = program->run(inputs, false);
    callStack_.pop_back();
    return outputs;
}

void Session::callOnce(std::int64_t subgraph) {
    if (!calledOnce_.contains(subgraph)) {
        call(subgraph, {});
        calledOnce_.insert(subgraph);
    }
}

std::int64_t Session::resourceHandle(const std::string& container, const std::string& name) {
    const std::int64_t handle =
        handles_.emplace(std::pair(container, name), std::ssize(handles_)).first->second;
    resources_.resize(handles_.size());
    return handle;
}

std::optional<Array>& Session::resource(std::int64_t handle) {
    if (handle < 0 || handle >= std::ssize(resources_)) {
        fail("{} is not the handle of a variable", handle);
    }
    return resources_[static_cast<std::size_t>(handle)];
}

Session::Stopwatch Session::startTiming() const {
    return options_.profile ? Stopwatch{Clock::now(), timedSeconds_} : Stopwatch{};
}

void Session::stopTiming(const Stopwatch& stopwatch, OpId op, std::string_view library) {
    if (!options_.profile) {
        return;
    }
    const double own = secondsSince(stopwatch.start) - (timedSeconds_ - stopwatch.secondsBefore);
    timedSeconds_ += own;
    const auto [index, isNew] = timeIndex_.emplace(op, result_.times.size());
    OperatorTime& time = isNew ? result_.times.emplace_back() : result_.times[index->second];
    time = {op, time.seconds + own, time.calls + 1, library};
}

void Session::publish(TensorId id, const Value& value) {
    if (!options_.keepTensors && !options_.observer) {
        return;
    }
    if (options_.keepTensors && !value.constant) {
        kept_[id] = Reservation(context_.budget, value.byteSize(), "keeping a tensor");
    }
    Array values = value.constant ? value.sharedArray() : value.copiedArray();
    if (options_.observer) {
        options_.observer(id, values);
    }
    if (options_.keepTensors) {
        result_.tensors[id] = std::move(values);
    }
}

} // namespace circlet::run
