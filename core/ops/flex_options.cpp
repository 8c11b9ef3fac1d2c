#include "core/ops/flex_options.h"

#include "core/base/error.h"

#include <cmath>

namespace circlet {

FlexOptions::FlexOptions(const Operator& op) {
    constexpr std::uint64_t largestOptions = 1 << 16;
    const Bytes& bytes = op.extras().customOptions.data;
    if (bytes.empty()) {
        fail("there are none");
    }
    block_ = bytes.size() <= largestOptions ? bytes.load() : Block();
    std::vector<std::uint8_t> visited;
    if (block_.size() < 3 || !flexbuffers::VerifyBuffer(block_.data(), block_.size(), &visited) ||
        !flexbuffers::GetRoot(block_.data(), block_.size()).IsMap()) {
        fail("they are not a FlexBuffers map");
    }
}

flexbuffers::Reference FlexOptions::find(const char* key) const {
    return flexbuffers::GetRoot(block_.data(), block_.size()).AsMap()[key];
}

flexbuffers::Reference FlexOptions::entry(const char* key) const {
    if (!has(key)) {
        fail("the key \"{}\" is missing", key);
    }
    return find(key);
}

float FlexOptions::real(const char* key) const {
    const flexbuffers::Reference value = entry(key);
    if (!(value.IsNumeric() || value.IsBool()) || !std::isfinite(value.AsFloat())) {
        fail("\"{}\" is not a finite number", key);
    }
    return value.AsFloat();
}

std::int64_t FlexOptions::integerIn(const flexbuffers::Reference& entry, const char* key,
                                    std::int64_t minimum, std::int64_t maximum) {
    if (!entry.IsIntOrUint()) {
        fail("\"{}\" is not an integer", key);
    }
    const std::int64_t value = entry.AsInt64();
    if (value < minimum || value > maximum) {
        fail("\"{}\" is {}; it must be from {} to {}", key, value, minimum, maximum);
    }
    return value;
}

} // namespace circlet
