#pragma once

#include <functional>
#include <memory>
#include <string_view>

namespace [[gnu::visibility("default")]] circlet {

/// The link between long work and whoever waits for it. Copies share one state and may be used from
/// any thread. A default-made one reports to nobody and is never cancelled.
class Progress {
public:
    /// Called on the working thread. `fraction` lies in [0, 1].
    using Listener = std::function<void(std::string_view stage, double fraction)>;

    Progress() = default;
    static Progress cancellable(Listener listener = {});

    void cancel() const;
    bool cancelled() const;
    /// Throws `Cancelled` once `cancel` has been called.
    void checkCancelled() const;
    /// Tells the listener, then does as `checkCancelled`.
    void report(std::string_view stage, double fraction) const;

private:
    struct State;
    std::shared_ptr<State> state_;
};

} // namespace circlet
