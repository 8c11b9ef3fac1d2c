#pragma once

#include "core/layout/engine.h"

namespace circlet::canvas {

/// One set of workers serves all tabs, and ends with the last holder. For the window's thread only.
inline std::shared_ptr<const layout::Engine> sharedEngine() {
    static std::weak_ptr<const layout::Engine> shared;
    std::shared_ptr<const layout::Engine> engine = shared.lock();
    if (!engine) {
        engine = std::make_shared<const layout::Engine>();
        shared = engine;
    }
    return engine;
}

} // namespace circlet::canvas
