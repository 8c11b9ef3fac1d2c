// Graphviz's dot takes minutes on a large graph and milliseconds on a small one. So the graph is ranked
// (ranks.h) and cut into segments (cuts.h), dot orders and places each distinct segment once (solver.h),
// and the segments are stacked (stack.h) and given heights and curves (routing.h).
#pragma once

#include "core/base/progress.h"
#include "core/layout/graph.h"

#include <chrono>
#include <memory>

namespace circlet::layout {

class Solver;

struct Request {
    bool horizontal = false;
    /// Waits for Graphviz only around `focus` and for a few more segments, and counts those it leaves.
    bool draft = false;
    int focus = 0;
};

/// Owns the worker processes and remembers segments. It may be used from several threads.
class Engine {
public:
    /// With the worker that is installed with this program.
    Engine();
    /// `timeout` is for one segment.
    Engine(std::string workerPath, std::chrono::milliseconds timeout);
    ~Engine();
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;

    /// Starts a worker, unless one is waiting, so that it is ready for the first graph.
    void prepare() const;
    /// The same graph always gives the same drawing. Throws only `Cancelled`.
    Drawing layOut(Graph graph, const Request& request = {}, const Progress& progress = {}) const;
    /// How many segments Graphviz has been asked for.
    std::size_t solvedCount() const;

private:
    std::unique_ptr<Solver> solver_;
};

} // namespace circlet::layout
