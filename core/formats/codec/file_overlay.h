// A file made of an old one, with bytes in front of it, bytes behind it, and patches within it.
#pragma once

#include "core/base/bytes.h"

#include <array>
#include <vector>

namespace circlet::formats {

class FileOverlay {
public:
    /// In the order of the file. `After` is the data that follows the FlatBuffer.
    enum class Zone : std::uint8_t { Front, Old, Back, After };
    struct Position {
        Zone zone = Zone::Front;
        std::uint64_t at = 0;

        Position operator+(std::uint64_t distance) const { return {zone, at + distance}; }
    };

    /// Every zone starts at a multiple of `alignment`.
    FileOverlay(Bytes old, std::uint64_t alignment);

    /// Adds zeros until the byte that lies `ahead` of the zone's end is aligned.
    void align(Zone zone, std::uint64_t alignment, std::uint64_t ahead = 0);
    Position append(Zone zone, Bytes bytes);
    Position append(Zone zone, std::string_view bytes) { return append(zone, Bytes::copyOf(asBytes(bytes))); }
    /// Patches must not overlap.
    void patch(Position position, Bytes bytes) { patches_.emplace_back(position, std::move(bytes)); }
    /// Makes the field a FlatBuffer's offset to `target`, which must lie behind it.
    void link(Position field, Position target) { links_.push_back({field, target, false}); }
    /// Makes the field a 64-bit position in the file.
    void locate(Position field, Position target) { links_.push_back({field, target, true}); }

    /// Where a zone starts in the file, given what there is so far.
    std::uint64_t startOf(Zone zone) const;
    std::vector<Bytes> pieces() const;

private:
    struct Link {
        Position field;
        Position target;
        bool isAbsolute = false;
    };
    struct Content {
        std::vector<Bytes> pieces;
        std::uint64_t size = 0;
    };

    Content& content(Zone zone) { return zones_[static_cast<std::size_t>(zone)]; }
    std::uint64_t inFile(Position position) const { return startOf(position.zone) + position.at; }

    std::uint64_t alignment_;
    std::array<Content, 4> zones_;
    std::vector<std::pair<Position, Bytes>> patches_;
    std::vector<Link> links_;
};

} // namespace circlet::formats
