#include "core/lower/torch/symbolic_sizes.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/lower/input_shapes.h"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace circlet::lower::torch {
namespace {

/// What is not known is NaN, which every function hands on.
constexpr double unknown = std::numeric_limits<double>::quiet_NaN();

double applied(std::string_view function, const std::vector<double>& x) {
    const auto is = [&](std::string_view names) {
        return std::ranges::count(split(names, ' '), function) > 0;
    };
    if (x.empty() || std::ranges::any_of(x, [](double each) { return std::isnan(each); })) {
        return unknown;
    }
    if (is("Add Mul")) {
        return is("Add") ? std::reduce(x.begin(), x.end())
                         : std::reduce(x.begin(), x.end(), 1.0, std::multiplies());
    }
    if (is("Max Min")) {
        return is("Max") ? std::ranges::max(x) : std::ranges::min(x);
    }
    if (x.size() == 1) {
        return is("Integer Float ToFloat Identity") ? x[0]
               : is("floor FloorToInt")             ? std::floor(x[0])
               : is("ceiling CeilToInt")            ? std::ceil(x[0])
               : is("TruncToInt")                   ? std::trunc(x[0])
                                                    : unknown;
    }
    const double ratio = x[0] / x[1];
    return is("Rational IntTrueDiv FloatTrueDiv") ? ratio
           : is("FloorDiv CleanDiv")              ? std::floor(ratio)
           : is("CeilDiv")                        ? std::ceil(ratio)
           : is("Mod PythonMod")                  ? x[0] - std::floor(ratio) * x[1]
           : is("Pow PowByNatural FloatPow")      ? std::pow(x[0], x[1])
                                                  : unknown;
}

/// Takes one term from the front of `text`.
double takeTerm(std::string_view& text, const std::map<std::string, std::int64_t, std::less<>>& symbols,
                int depth) {
    constexpr int maxDepth = 64;
    const std::string_view word = trimmed(text.substr(0, text.find_first_of("(),")));
    text.remove_prefix(std::min(text.find_first_of("(),"), text.size()));
    if (!text.starts_with('(')) {
        const std::string_view bare =
            word.size() > 2 && word.front() == '\'' ? word.substr(1, word.size() - 2) : word;
        const auto symbol = symbols.find(bare);
        return symbol != symbols.end() ? static_cast<double>(symbol->second)
                                       : parseDouble(bare).value_or(unknown);
    }
    std::vector<double> arguments;
    while (depth < maxDepth && !text.empty() && text.front() != ')') {
        text.remove_prefix(1);
        const bool isKeyword = text.find('=') < text.find_first_of("(),");
        if (const double argument = takeTerm(text, symbols, depth + 1); !isKeyword) {
            arguments.push_back(argument);
        }
    }
    text.remove_prefix(depth < maxDepth ? std::min<std::size_t>(text.size(), 1) : text.size());
    return applied(word == "Symbol" ? "Identity" : word, arguments);
}

} // namespace

SymbolValues::SymbolValues(const Program& program, const std::map<std::string, Shape>& inputShapes) {
    std::vector<SourceValue> inputs;
    for (std::size_t index = 0; index < program.graph.inputs.size(); ++index) {
        const auto meta = program.graph.tensors.find(program.graph.inputs[index].text);
        if (program.inputSpecs[index].kind == InputSpec::Kind::User && meta != program.graph.tensors.end()) {
            inputs.push_back({meta->first, TensorType::FLOAT32, meta->second.dims});
        }
    }
    for (const auto& [name, shape] : shapesByName(inputs, inputShapes)) {
        const std::vector<std::string>& expressions = program.graph.tensors.at(name).symbols;
        for (std::size_t axis = 0; axis < shape.size(); ++axis) {
            if (expressions[axis].empty() || shape[axis] == dynamicDim) {
                continue;
            }
            const std::optional<std::int64_t> settled = evaluate(expressions[axis]);
            if (!settled) {
                solve(expressions[axis], shape[axis]);
            }
            if (evaluate(expressions[axis]) != shape[axis]) {
                fail("dimension {} of the input {} cannot be {}: {}", axis, inQuotes(name), shape[axis],
                     settled ? fmt::format("the program ties it to another size, which makes it {}", *settled)
                             : "the program was exported for sizes of the form " +
                                   elided(printable(expressions[axis]), 200));
            }
        }
    }
}

/// PyTorch lets the size of an input be a × symbol + b, and nothing else.
void SymbolValues::solve(const std::string& expression, std::int64_t size) {
    const std::vector<std::string_view> parts = split(expression, '\'');
    if (parts.size() < 3) {
        return;
    }
    std::int64_t& value = values_[std::string(parts[1])];
    const std::int64_t offset = evaluate(expression).value_or(0);
    value = 1;
    value = (size - offset) / std::max<std::int64_t>(evaluate(expression).value_or(0) - offset, 1);
}

std::optional<std::int64_t> SymbolValues::evaluate(std::string_view expression) const {
    constexpr double largestExact = 0x1p53;
    const double value = takeTerm(expression, values_, 0);
    return std::abs(value) < largestExact && value == std::floor(value)
               ? std::optional(static_cast<std::int64_t>(value))
               : std::nullopt;
}

} // namespace circlet::lower::torch
