#include "core/base/progress.h"

#include "core/base/error.h"
#include "core/base/quiet_progress.h"

#include <atomic>

namespace circlet {
namespace {

/// The listener of a quiet progress. It carries the link, so that the installed class need not offer one.
struct Follower {
    Progress whole;
    void operator()(std::string_view /*stage*/, double /*fraction*/) const {}
};

} // namespace

struct Progress::State {
    std::atomic<bool> cancelled = false;
    Listener listener;
    Progress whole;
};

Progress Progress::cancellable(Listener listener) {
    Progress progress;
    progress.state_ = std::make_shared<State>();
    if (const auto* follower = listener.target<Follower>()) {
        progress.state_->whole = follower->whole;
    }
    progress.state_->listener = std::move(listener);
    return progress;
}

void Progress::cancel() const {
    if (state_) {
        state_->cancelled = true;
    }
}

bool Progress::cancelled() const {
    return state_ && (state_->cancelled || state_->whole.cancelled());
}

void Progress::checkCancelled() const {
    if (cancelled()) {
        throw Cancelled();
    }
}

void Progress::report(std::string_view stage, double fraction) const {
    if (state_ && state_->listener) {
        state_->listener(stage, fraction);
    }
    checkCancelled();
}

Progress quietly(const Progress& whole) {
    return Progress::cancellable(Follower{whole});
}

} // namespace circlet
