#pragma once

#include "core/layout/worker.h"

#include <map>
#include <memory>
#include <mutex>

namespace circlet::layout {

struct Solution {
    Placement placement;
    /// Why it is a plain placement; empty if it is Graphviz's.
    std::string failure;
};

/// Has workers place tasks, and remembers the answers. It may be used from several threads.
class Solver {
public:
    Solver(std::string workerPath, std::chrono::milliseconds timeout);

    void prepare();
    /// Null if the task is new.
    std::shared_ptr<const Solution> recall(const Task& task) const;
    /// Throws only `Cancelled`.
    std::shared_ptr<const Solution> solve(const Task& task, const Progress& progress);
    /// Solves those that are new, on as many workers as there are cores, up to the first failure.
    void solveAll(const std::vector<const Task*>& tasks, const Progress& progress);
    /// How many tasks were new so far.
    std::size_t solvedCount() const;

private:
    Placement askWorker(const Task& task, const Progress& progress);
    std::unique_ptr<Worker> takeWorker();
    void putBack(std::unique_ptr<Worker> worker);

    std::string workerPath_;
    std::chrono::milliseconds timeout_;
    mutable std::mutex mutex_;
    std::map<Message, std::shared_ptr<const Solution>> solutions_;
    std::vector<std::unique_ptr<Worker>> idleWorkers_;
    std::size_t solvedCount_ = 0;
};

} // namespace circlet::layout
