#pragma once

#include <compare>
#include <cstdint>
#include <functional>

namespace [[gnu::visibility("default")]] circlet {

/// A reference to a part of a model. A valid one is unique in the whole model, survives edits and is
/// never reused. The others are `none` (an omitted input, or no object) and `dangling`, which keeps an
/// index that the file held although it pointed at nothing.
template <class Tag>
class Id {
public:
    constexpr Id() = default;
    constexpr explicit Id(std::uint32_t slot) : bits_(slot) {}
    static constexpr Id none() { return {}; }
    /// `index` is a signed or unsigned 32-bit number.
    static constexpr Id dangling(std::int64_t index) {
        Id id;
        id.bits_ = danglingBase + index;
        return id;
    }

    constexpr bool valid() const { return bits_ >= 0; }
    constexpr bool isNone() const { return bits_ == -1; }
    constexpr bool isDangling() const { return bits_ < -1; }
    /// For a valid id: a small number, fit to index a vector sized by `Model::operatorSlots` and its like.
    constexpr std::uint32_t slot() const { return static_cast<std::uint32_t>(bits_); }
    constexpr std::int64_t danglingIndex() const { return bits_ - danglingBase; }

    constexpr auto operator<=>(const Id&) const = default;

private:
    static constexpr std::int64_t danglingBase = -(std::int64_t{1} << 40);
    std::int64_t bits_ = -1;
};

using OpId = Id<struct OperatorTag>;
using TensorId = Id<struct TensorTag>;
using BufferId = Id<struct BufferTag>;
using CodeId = Id<struct CodeTag>;

} // namespace circlet

template <class Tag>
struct std::hash<circlet::Id<Tag>> {
    std::size_t operator()(circlet::Id<Tag> id) const noexcept { return id.slot(); }
};
