// Reads the custom options of an operator as a FlexBuffers map. Whatever is wrong with them throws an
// `Error`.
#pragma once

#include "core/model/parts.h"

#include <flatbuffers/flexbuffers.h>

namespace circlet {

class FlexOptions {
public:
    explicit FlexOptions(const Operator& op);

    bool has(const char* key) const { return !find(key).IsNull(); }
    flexbuffers::Reference entry(const char* key) const;
    std::int64_t integer(const char* key, std::int64_t minimum, std::int64_t maximum) const {
        return integerIn(entry(key), key, minimum, maximum);
    }
    /// Any finite number, or a flag as 0 or 1.
    float real(const char* key) const;

    static std::int64_t integerIn(const flexbuffers::Reference& entry, const char* key, std::int64_t minimum,
                                  std::int64_t maximum);

private:
    flexbuffers::Reference find(const char* key) const;

    Block block_;
};

} // namespace circlet
