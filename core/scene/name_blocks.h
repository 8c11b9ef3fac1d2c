// Keras has no scope for a block, so its users put the block into the name of each layer.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace circlet::scene {

struct NamedLayer {
    std::string_view name;
    /// How many operators it has, and the indices of the first and the last.
    int size = 0;
    int first = 0;
    int last = 0;
    /// Its last operator brings branches together.
    bool joins = false;
};

struct NamedBlock {
    enum class Clue : std::uint8_t {
        /// "block2b" in "block2b_expand"; or "mixed3", the name of the join that ends a block.
        NumberedStart,
        /// "3" in "normal_add_2_3".
        NumberedEnd,
        /// "stem" in "stem_conv" and "stem_bn".
        SharedStart,
    };

    std::string title;
    Clue clue = Clue::NumberedStart;
    /// Indices into the layers. Unless the clue is at the end, their names begin with `title`.
    std::vector<int> layers;
};

/// A layer is in one block at most.
std::vector<NamedBlock> blocksAmong(std::span<const NamedLayer> layers);

inline bool isDigit(char c) {
    return c >= '0' && c <= '9';
}
/// Whether a name is one that Keras gives by itself to a layer that was not named: "re_lu_3".
bool isAutomaticName(std::string_view name);
/// The length of "block_3" in "block_3_expand", or in "block_3" itself; 0 if there is no such start.
std::size_t numberedStartOf(std::string_view name);
/// What the names in a series share: "layers" of "layers.3", "block" of "block_12", "block2" of "block2b".
std::string_view stemOf(std::string_view name);

} // namespace circlet::scene
