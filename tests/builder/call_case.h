// One builder call, held against a formula that is written element by element.
#pragma once

#include "core/builder/builder.h"

namespace circlet::test {

using Index = std::vector<std::int64_t>;
using Ids = std::vector<TensorId>;

/// The inputs of a case, for its formula.
class Inputs {
public:
    explicit Inputs(const std::vector<Array>& arrays) : arrays_(arrays) {}
    /// Indices align from the right, and a dimension of size 1 takes any.
    double operator()(std::size_t input, const Index& index) const;
    /// Nothing outside the array.
    std::optional<double> find(std::size_t input, const Index& index) const;
    double flat(std::size_t input, std::int64_t position) const { return arrays_[input].real(position); }

private:
    const std::vector<Array>& arrays_;
};

struct CallCase {
    const char* name;
    std::vector<Array> inputs;
    std::function<TensorId(Builder& b, const Ids& x, TensorId output)> call;
    Shape shape;
    std::function<double(const Inputs& x, const Index& i)> formula;
    /// The inputs from this one on are also tried as constants.
    std::size_t firstWeight = SIZE_MAX;
    double tolerance = 2e-5;
};

/// Seeded values in [low, high), different at each call.
Array floats(Shape shape, double low = -2, double high = 2);
Array ints(Shape shape, const std::vector<std::int64_t>& values);
/// The sum of `term` over all indices of this shape.
double sumOver(const Shape& shape, const std::function<double(const Index&)>& term);

/// Checks the inferred shape, the values, and that a right output is taken and wrong ones are refused.
/// Returns what went wrong, one line for each case.
std::string failuresOf(const std::vector<CallCase>& cases);

} // namespace circlet::test

// The heads of a case's two lambdas, which would otherwise bury what each case is about.
#define CALL(...)                                                                                            \
    [=]([[maybe_unused]] Builder& b, [[maybe_unused]] const Ids& x, TensorId out) -> TensorId {              \
        return __VA_ARGS__;                                                                                  \
    }
#define FORMULA(...)                                                                                         \
    [=]([[maybe_unused]] const Inputs& x, [[maybe_unused]] const Index& i) -> double { return __VA_ARGS__; }
#define VERIFY_CASES(cases)                                                                                  \
    do {                                                                                                     \
        const std::string failures = failuresOf(cases);                                                      \
        QVERIFY2(failures.empty(), failures.c_str());                                                        \
    } while (false)
