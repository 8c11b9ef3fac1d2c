// Python's tracebacks, which PyTorch attaches to the nodes that it exports.
#pragma once

#include <string>
#include <string_view>

namespace circlet::lower {

struct SourceFrame {
    /// "nets.py:31"
    std::string location;
    std::string line;
};

/// The last frame of a traceback that is the user's own, or else its last.
SourceFrame userFrameOf(std::string_view stackTrace);

} // namespace circlet::lower
