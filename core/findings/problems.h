// What the rules write their diagnostics with.
#pragma once

#include "core/base/error.h"
#include "core/ops/codes.h"

#include <fmt/core.h>

namespace circlet::verifier {

/// The diagnostics about one object, all for one target.
class Problems {
public:
    explicit Problems(std::vector<Diagnostic>& into, Target target = Target::None)
        : list_(into), target_(target) {}

    template <class... Arguments>
    Diagnostic& error(Code code, const Place& place, fmt::format_string<Arguments...> format,
                      Arguments&&... arguments) {
        return add(Severity::Error, code, place, format, fmt::make_format_args(arguments...));
    }
    template <class... Arguments>
    Diagnostic& warning(Code code, const Place& place, fmt::format_string<Arguments...> format,
                        Arguments&&... arguments) {
        return add(Severity::Warning, code, place, format, fmt::make_format_args(arguments...));
    }
    template <class... Arguments>
    Diagnostic& note(Code code, const Place& place, fmt::format_string<Arguments...> format,
                     Arguments&&... arguments) {
        return add(Severity::Note, code, place, format, fmt::make_format_args(arguments...));
    }
    /// "SUBJECT 7, but the model has 3 NOUNs"
    void outOfRange(Code code, const Place& place, std::string_view subject, std::int64_t index,
                    std::size_t count, std::string_view noun);
    /// With all that was in it before.
    std::vector<Diagnostic>& list() { return list_; }

private:
    Diagnostic& add(Severity severity, Code code, const Place& place, fmt::string_view format,
                    fmt::format_args arguments);

    std::vector<Diagnostic>& list_;
    Target target_;
};

void setValues(Diagnostic& diagnostic, std::string found, std::string expected);

Place placeOf(const Model& model, OpId id);
Place placeOfInput(const Model& model, OpId id, std::size_t slot);
Place placeOfOutput(const Model& model, OpId id, std::size_t slot);
Place placeOfOption(const Model& model, OpId id, std::string_view field);
/// With its producer, if it has one: that is where the graph shows it.
Place placeOf(const Model& model, TensorId id, std::string_view field = {});

/// The input that reads the tensor first; without a reader, as `placeOf`.
Place placeOfFirstUse(const Model& model, TensorId id);

/// `tensor:5 "block"` and `op:3 (CONV_2D)`, for messages.
std::string labelOf(const Model& model, TensorId id);
std::string labelOf(const Model& model, OpId id);
/// "filter of CONV_2D"
std::string labelOfInput(const Model& model, OpId id, std::size_t slot);
/// "CONV_2D", `printable`.
std::string typeLabelOf(const Model& model, OpId id);

} // namespace circlet::verifier
