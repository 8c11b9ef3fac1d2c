#pragma once

#include "core/builder/formula/size.h"

namespace circlet::formula {

/// What is added to the score of a hidden key. It leaves that key no weight, and unlike infinity it has a
/// quantised form.
inline constexpr double hiddenScore = -1e9;

struct AttentionForm {
    /// Without one, the inverse root of the size of a head.
    Value scale;
    /// True where a key may be seen, or floats to add to the scores. May be none.
    Value mask;
    /// A query sees the keys up to its own place, which lies `past` keys further on.
    bool causal = false;
    Size past;
    /// If not 0, the scores are squeezed into this range by tanh.
    double softCap = 0;
};

/// Of [..., length, head size]. A query that may see no key gives zeros.
Value scaledAttention(const Value& query, const Value& key, const Value& value, const AttentionForm& form);
/// Lets several query heads share one head of keys or values.
Value forEachQueryHead(const Value& x, const Value& query);

} // namespace circlet::formula
