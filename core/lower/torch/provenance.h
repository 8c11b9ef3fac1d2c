// Where a node came from, read from the text that PyTorch attaches to it.
#pragma once

#include <string>
#include <string_view>

namespace circlet::torch {

/// The path of the innermost module of an `nn_module_stack`.
std::string modulePathOf(std::string_view moduleStack);

struct SourceFrame {
    /// "nets.py:31"
    std::string location;
    std::string line;
};

/// The last frame of a traceback that is the user's own, or else its last.
SourceFrame userFrameOf(std::string_view stackTrace);

} // namespace circlet::torch
