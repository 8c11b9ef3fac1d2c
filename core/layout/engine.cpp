#include "core/layout/engine.h"

#include "core/layout/cuts.h"
#include "core/layout/routing.h"
#include "core/layout/solver.h"
#include "core/layout/stack.h"

#include <cmath>

namespace circlet::layout {
namespace {

constexpr std::chrono::seconds usualTimeout{4};
/// With so few ports, mirroring a segment puts them in order, and pinning them would only bend edges.
constexpr int freePorts = 2;
/// Segments that go to the workers together, between two reports of progress.
constexpr int batchSize = 32;
/// A draft waits for the segments this near to the focus, and for so many others.
constexpr int focusReach = 2;
constexpr int draftAllowance = 12;
/// After so many, the workers are not asked again: each failure may have cost a time-out.
constexpr int mostFailures = 4;

float saneSize(float size) {
    return size >= 1 ? std::min(size, 10'000.0F) : 1;
}

/// The layout itself always flows down.
Graph upright(Graph graph, bool horizontal) {
    for (Box& box : graph.boxes) {
        box.width = saneSize(box.width);
        box.height = saneSize(box.height);
        if (horizontal) {
            std::swap(box.width, box.height);
        }
    }
    return graph;
}

void turnSideways(Drawing& drawing) {
    drawing.horizontal = true;
    for (Rect& box : drawing.boxes) {
        box = {box.y, box.x, box.height, box.width};
    }
    for (Point& point : drawing.points) {
        std::swap(point.x, point.y);
    }
}

Rect boundsOf(const Drawing& drawing) {
    Rect bounds = drawing.boxes.empty() ? Rect() : drawing.boxes.front();
    for (const Rect& box : drawing.boxes) {
        bounds = bounds.united(box);
    }
    for (const Point& point : drawing.points) {
        bounds = bounds.united(Rect::around(point));
    }
    return bounds;
}

/// One call of `layOut`.
class LayoutRun {
public:
    LayoutRun(Solver& solver, Graph graph, const Request& request, const Progress& progress)
        : solver_(solver), request_(request), progress_(progress),
          graph_(upright(std::move(graph), request.horizontal)), ranked_(rankGraph(graph_)),
          segments_(cutIntoSegments(graph_, ranked_)) {}

    Drawing draw() {
        Stack stack(countOf(graph_.boxes), ranked_);
        const int focus = focusSegment();
        int draftSegments = 0;
        int failedSegments = 0;
        for (int i = 0; i < countOf(segments_); ++i) {
            if (i % batchSize == 0) {
                prepareBatch(i);
            }
            Task& task = segments_[i].task;
            task.portOrder = stack.portOrder(segments_[i]);
            state_ = {.mustWait = !request_.draft || std::abs(i - focus) <= focusReach};
            stack.add(segments_[i],
                      task.boxCount() > heaviestSegment
                          ? placeAsFan(task, [this](const Task& branch) { return place(branch); })
                          : place(task));
            draftSegments += state_.drafted ? 1 : 0;
            failedSegments += state_.failed ? 1 : 0;
        }
        const int segments = countOf(std::exchange(segments_, {}));
        Drawing drawing = route(graph_, ranked_, stack.grid());
        drawing.segments = segments;
        drawing.draftSegments = draftSegments;
        drawing.failedSegments = failedSegments;
        drawing.failure = failure_;
        return drawing;
    }

private:
    struct SegmentState {
        bool mustWait = true;
        bool drafted = false;
        bool failed = false;
    };

    int focusSegment() const {
        const auto holdsFocus = [&](const Segment& segment) {
            return std::ranges::binary_search(segment.boxes, request_.focus);
        };
        return static_cast<int>(std::ranges::find_if(segments_, holdsFocus) - segments_.begin());
    }

    /// Segments with free ports need not wait for the one above.
    void prepareBatch(int first) {
        progress_.report("Laying out", static_cast<double>(first) / countOf(segments_));
        std::vector<const Task*> tasks;
        for (int i = first; i < std::min(first + batchSize, countOf(segments_)); ++i) {
            const Task& task = segments_[i].task;
            if (task.inPorts <= freePorts && task.boxCount() <= heaviestSegment) {
                tasks.push_back(&task);
            }
        }
        if (!request_.draft && failure_.empty()) {
            solver_.solveAll(tasks, progress_);
        }
    }

    Placement place(const Task& task) {
        Task asked = task;
        if (task.inPorts <= freePorts) {
            asked.portOrder.clear();
        }
        const std::shared_ptr<const Solution> solution = solutionFor(asked);
        if (!solution) {
            return placePlainly(task);
        }
        if (!solution->failure.empty()) {
            state_.failed = true;
            failure_ = failure_.empty() ? solution->failure : failure_;
        }
        Placement placement = solution->placement;
        // One crossing at the cut is better than one before each ordered box.
        if (task.inPorts > 1 && task.orderedNodes.empty() &&
            placement.xs[task.portOrder.front()] > placement.xs[task.portOrder.back()]) {
            placement.mirror();
        }
        return placement;
    }

    /// Null if it is not to be waited for.
    std::shared_ptr<const Solution> solutionFor(const Task& task) {
        if (auto known = solver_.recall(task)) {
            return known;
        }
        if (failures_ >= mostFailures) {
            state_.failed = true;
            return nullptr;
        }
        if (!state_.mustWait && allowance_-- <= 0) {
            state_.drafted = true;
            return nullptr;
        }
        auto solution = solver_.solve(task, progress_);
        failures_ += solution->failure.empty() ? 0 : 1;
        return solution;
    }

    Solver& solver_;
    const Request& request_;
    const Progress& progress_;
    Graph graph_;
    RankedGraph ranked_;
    std::vector<Segment> segments_;
    SegmentState state_;
    int allowance_ = draftAllowance;
    int failures_ = 0;
    std::string failure_;
};

} // namespace

Engine::Engine() : Engine(defaultWorkerPath(), usualTimeout) {}

Engine::Engine(std::string workerPath, std::chrono::milliseconds timeout)
    : solver_(std::make_unique<Solver>(std::move(workerPath), timeout)) {}

Engine::~Engine() = default;

void Engine::prepare() const {
    solver_->prepare();
}

Drawing Engine::layOut(Graph graph, const Request& request, const Progress& progress) const {
    Drawing drawing = LayoutRun(*solver_, std::move(graph), request, progress).draw();
    if (request.horizontal) {
        turnSideways(drawing);
    }
    drawing.bounds = boundsOf(drawing);
    return drawing;
}

std::size_t Engine::solvedCount() const {
    return solver_->solvedCount();
}

} // namespace circlet::layout
