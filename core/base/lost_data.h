// Tells data that can no longer be read from data that is wrong.
#pragma once

#include "core/base/error.h"

#include <optional>

namespace circlet {

/// Bytes that stayed in an open file are gone, because it was overwritten or its disk failed. That says
/// nothing about the model, so code which takes an `Error` for an answer has to let this one pass.
class LostData : public FileError {
public:
    using FileError::FileError;
};

/// The message of the `Error` that `action` throws, if it does. `LostData` passes.
template <class Action>
std::optional<std::string> failureOf(Action action) {
    try {
        action();
        return std::nullopt;
    } catch (const LostData&) {
        throw;
    } catch (const Error& error) {
        return error.what();
    }
}

/// For what only shows or suggests something. It gives an empty result in place of `LostData`.
template <class Action>
auto unlessDataIsLost(Action action) {
    try {
        return action();
    } catch (const LostData&) {
        return decltype(action())();
    }
}

} // namespace circlet
