#pragma once

#include <future>

namespace circlet {

/// Starts `work` on a thread of its own if it concerns enough operators, and otherwise leaves it for `get`.
template <class Work>
auto asyncIfLarge(std::size_t operators, Work work) {
    constexpr std::size_t worthAThread = 5000;
    return std::async(operators >= worthAThread ? std::launch::async | std::launch::deferred
                                                : std::launch::deferred,
                      std::move(work));
}

} // namespace circlet
