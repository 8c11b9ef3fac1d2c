#include "core/layout/solver.h"

#include "core/base/error.h"

#include <algorithm>
#include <atomic>
#include <future>
#include <set>
#include <thread>

namespace circlet::layout {
namespace {

/// About 100 MiB.
constexpr std::size_t mostRemembered = 10'000;
constexpr unsigned mostWorkers = 4;

} // namespace

Solver::Solver(std::string workerPath, std::chrono::milliseconds timeout)
    : workerPath_(std::move(workerPath)), timeout_(timeout) {}

void Solver::prepare() {
    try {
        putBack(takeWorker());
    } catch (const Error&) { // NOLINT(bugprone-empty-catch): the first task meets it again, and reports it.
    }
}

std::shared_ptr<const Solution> Solver::recall(const Task& task) const {
    const Message key = encode(task);
    const std::lock_guard lock(mutex_);
    const auto found = solutions_.find(key);
    return found == solutions_.end() ? nullptr : found->second;
}

std::shared_ptr<const Solution> Solver::solve(const Task& task, const Progress& progress) {
    if (auto known = recall(task)) {
        return known;
    }
    progress.checkCancelled();
    auto solution = std::make_shared<Solution>();
    try {
        solution->placement = askWorker(task, progress);
        straightenLanes(task, solution->placement);
    } catch (const Error& error) {
        // A failure is remembered too, or every edit would wait for the same time-out.
        *solution = {placePlainly(task), error.what()};
    }
    const std::lock_guard lock(mutex_);
    if (solutions_.size() >= mostRemembered) {
        solutions_.clear();
    }
    ++solvedCount_;
    return solutions_[encode(task)] = solution;
}

void Solver::solveAll(const std::vector<const Task*>& tasks, const Progress& progress) {
    std::vector<const Task*> distinct;
    std::set<Message> seen;
    for (const Task* task : tasks) {
        if (!recall(*task) && seen.insert(encode(*task)).second) {
            distinct.push_back(task);
        }
    }
    std::atomic<std::size_t> next = 0;
    const auto work = [&] {
        for (std::size_t i = next++; i < distinct.size(); i = next++) {
            // The caller decides how many time-outs are worth waiting for.
            if (!solve(*distinct[i], progress)->failure.empty()) {
                next = distinct.size();
            }
        }
    };
    // Starting a worker costs as much as a task or two.
    const std::size_t threads = std::min<std::size_t>(
        std::min(std::thread::hardware_concurrency(), mostWorkers), distinct.size() / 3);
    std::vector<std::future<void>> others;
    while (others.size() + 1 < threads) {
        others.push_back(std::async(std::launch::async | std::launch::deferred, work));
    }
    work();
    for (std::future<void>& other : others) {
        other.get();
    }
}

std::size_t Solver::solvedCount() const {
    const std::lock_guard lock(mutex_);
    return solvedCount_;
}

Placement Solver::askWorker(const Task& task, const Progress& progress) {
    std::unique_ptr<Worker> worker = takeWorker();
    Placement placement = decodePlacement(worker->ask(encode(task), timeout_, progress), task);
    if (!worker->isWornOut()) {
        putBack(std::move(worker));
    }
    return placement;
}

std::unique_ptr<Worker> Solver::takeWorker() {
    const std::lock_guard lock(mutex_);
    if (idleWorkers_.empty()) {
        return std::make_unique<Worker>(workerPath_);
    }
    std::unique_ptr<Worker> worker = std::move(idleWorkers_.back());
    idleWorkers_.pop_back();
    return worker;
}

void Solver::putBack(std::unique_ptr<Worker> worker) {
    const std::lock_guard lock(mutex_);
    idleWorkers_.push_back(std::move(worker));
}

} // namespace circlet::layout
