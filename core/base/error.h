// The exceptions of the core. A message names the place and the cause, and is fit to show as it is.
#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <string>

namespace [[gnu::visibility("default")]] circlet {

/// A request that cannot be met.
class Error : public std::runtime_error {
public:
    using std::runtime_error::runtime_error;
};

/// A file that cannot be read: missing, damaged, foreign, or changed since it was opened.
class FileError : public Error {
public:
    using Error::Error;
};

/// The person asked to stop. Not an `Error`, so that code which recovers from errors lets it pass.
class Cancelled : public std::runtime_error {
public:
    Cancelled() : std::runtime_error("cancelled") {}
};

namespace detail {
template <class Exception>
[[noreturn, gnu::cold, gnu::noinline]] void raise(fmt::string_view format, fmt::format_args arguments) {
    throw Exception(fmt::vformat(format, arguments));
}
} // namespace detail

/// Throws an `Error`, or the given kind of one: `fail<FileError>("{} is empty", path)`.
template <class Exception = Error, class... Arguments>
[[noreturn]] void fail(fmt::format_string<Arguments...> format, Arguments&&... arguments) {
    detail::raise<Exception>(format, fmt::make_format_args(arguments...));
}

} // namespace circlet
