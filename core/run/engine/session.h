#pragma once

#include "core/run/engine/kernel.h"
#include "core/run/interpreter.h"

#include <chrono>
#include <set>

namespace circlet::run {

class Exchange;
class Program;

/// All that lasts while a model runs, and from one run to the next: its subgraphs, prepared, and its
/// resource variables. It also collects the result.
class Session {
public:
    /// Throws if a kernel is missing. Collectives need an exchange.
    Session(Model model, EntryPoint entry, RunOptions options, Exchange* exchange = nullptr, int rank = 0);
    ~Session();
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    const Model& model() const { return model_; }
    const EntryPoint& entry() const { return entry_; }
    const RunOptions& options() const { return options_; }
    Context& context() { return context_; }
    Exchange* exchange() const { return exchange_; }
    int rank() const { return rank_; }

    RunResult run(const std::vector<Array>& inputs);
    void resetVariables();
    std::uint64_t arenaBytes() const;

    // For kernels.
    std::vector<Array> call(std::int64_t subgraph, const std::vector<Array>& inputs);
    void callOnce(std::int64_t subgraph);
    std::int64_t resourceHandle(const std::string& container, const std::string& name);
    /// Nothing until it is assigned. Throws on a number that is no handle.
    std::optional<Array>& resource(std::int64_t handle);

    // For programs.
    using Clock = std::chrono::steady_clock;
    struct Stopwatch {
        Clock::time_point start;
        double secondsBefore = 0;
    };
    void startClock() { started_ = Clock::now(); }
    Stopwatch startTiming() const;
    void stopTiming(const Stopwatch& stopwatch, OpId op, std::string_view library);
    void publish(TensorId id, const Value& value);

private:
    Model model_;
    EntryPoint entry_;
    RunOptions options_;
    Exchange* exchange_;
    int rank_;
    Context context_;
    std::unique_ptr<Program> main_;
    std::map<std::int64_t, std::unique_ptr<Program>> called_;
    std::vector<std::int64_t> callStack_;
    std::set<std::int64_t> calledOnce_;
    std::map<std::pair<std::string, std::string>, std::int64_t> handles_;
    std::vector<std::optional<Array>> resources_;

    RunResult result_;
    Clock::time_point started_;
    double timedSeconds_ = 0;
    std::unordered_map<OpId, std::size_t> timeIndex_;
    std::unordered_map<TensorId, Reservation> kept_;
};

/// The operators that a run of the subgraph can reach, in it and in those that it calls.
std::vector<OpId> reachableOperators(const Model& model, int subgraph, OpId stopAfter = {});

} // namespace circlet::run
