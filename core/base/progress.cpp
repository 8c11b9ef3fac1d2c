#include "core/base/progress.h"

#include "core/base/error.h"

#include <atomic>

namespace circlet {

struct Progress::State {
    std::atomic<bool> cancelled = false;
    Listener listener;
};

Progress Progress::cancellable(Listener listener) {
    Progress progress;
    progress.state_ = std::make_shared<State>();
    progress.state_->listener = std::move(listener);
    return progress;
}

void Progress::cancel() const {
    if (state_) {
        state_->cancelled = true;
    }
}

bool Progress::cancelled() const {
    return state_ && state_->cancelled;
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

} // namespace circlet
