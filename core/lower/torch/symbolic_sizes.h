// The sizes that an archive states as expressions, such as "Mul(Integer(2), Symbol('s0', integer=True))".
#pragma once

#include "core/lower/torch/program.h"

namespace circlet::lower::torch {

class SymbolValues {
public:
    /// Those under which the program's inputs have these shapes, which go by name or position. Throws if
    /// there are none.
    SymbolValues(const Program& program, const std::map<std::string, Shape>& inputShapes);

    const std::map<std::string, std::int64_t, std::less<>>& all() const { return values_; }
    /// Nothing if the expression has another symbol, or a function that is not known here.
    std::optional<std::int64_t> evaluate(std::string_view expression) const;

private:
    void solve(const std::string& expression, std::int64_t size);

    std::map<std::string, std::int64_t, std::less<>> values_;
};

} // namespace circlet::lower::torch
