// The one judge of whether two tensors hold the same values, rounding aside. docs/comparing.md gives its
// rules.
#pragma once

#include "core/model/array.h"
#include "core/model/model.h"

namespace circlet {

/// From the best to the worst.
enum class Agreement : std::uint8_t {
    Equal,
    WithinRounding,
    /// Rounding adds up to more, but each operator agrees when it gets the same inputs.
    ByOperator,
    /// Rounding might explain the difference, and nothing shows that it does.
    Unsure,
    Differs
};
/// As JSON has them: "equal", "within_rounding", "by_operator", "unsure", "differs".
std::string_view nameOf(Agreement agreement);

struct Judgement {
    Agreement agreement = Agreement::Equal;
    /// The evidence, such as "[0, 4] is 0, not 0.476". Empty if they are equal or within rounding.
    std::string reason;
    /// The distance between neighbouring values, if both sides are rounded to the same ones; otherwise 0.
    double commonStep = 0;

    bool agrees() const { return agreement < Agreement::Unsure; }
    /// Keeps the worse of the two, or the earlier.
    void add(Judgement other);
};

/// Real values, with the quantisation that has rounded them.
struct Observed {
    Array values;
    /// Null for floats and for plain integers.
    Shared<Quantization> rounding;

    /// What a run put into this tensor. Floats that come from DEQUANTIZE are as coarse as its input.
    static Observed in(const Model& model, TensorId id, const Array& stored);
};

/// A `tolerance` replaces the rules for rounding by one: no error is above that share of the largest expected
/// magnitude, masks aside. Plain integers, bool and strings must be equal either way.
Judgement judgeValues(const Observed& expected, const Observed& actual, std::optional<double> tolerance = {});

} // namespace circlet
