#include "core/formats/codec/file_overlay.h"

#include "core/base/checked.h"

#include <map>

namespace circlet::formats {

FileOverlay::FileOverlay(Bytes old, std::uint64_t alignment) : alignment_(alignment) {
    append(Zone::Old, std::move(old));
}

void FileOverlay::align(Zone zone, std::uint64_t alignment, std::uint64_t ahead) {
    const std::uint64_t end = content(zone).size + ahead;
    append(zone, Bytes(Block::zeroed(roundUp(end, alignment) - end)));
}

FileOverlay::Position FileOverlay::append(Zone zone, Bytes bytes) {
    const Position start{zone, content(zone).size};
    if (!bytes.empty()) {
        content(zone).size += bytes.size();
        content(zone).pieces.push_back(std::move(bytes));
    }
    return start;
}

std::uint64_t FileOverlay::startOf(Zone zone) const {
    std::uint64_t start = 0;
    for (std::size_t index = 0; index < static_cast<std::size_t>(zone); ++index) {
        start += roundUp(zones_[index].size, alignment_);
    }
    return start;
}

std::vector<Bytes> FileOverlay::pieces() const {
    std::map<std::uint64_t, Bytes> patches;
    for (const auto& [position, bytes] : patches_) {
        patches[inFile(position)] = bytes;
    }
    for (const Link& link : links_) {
        const std::uint64_t value = inFile(link.target) - (link.isAbsolute ? 0 : inFile(link.field));
        patches[inFile(link.field)] =
            Bytes::copyOf({reinterpret_cast<const std::uint8_t*>(&value), link.isAbsolute ? 8U : 4U});
    }
    std::vector<Bytes> result;
    std::uint64_t written = 0;
    auto patch = patches.begin();
    for (const Zone zone : {Zone::Front, Zone::Old, Zone::Back, Zone::After}) {
        std::uint64_t start = startOf(zone);
        for (const Bytes& piece : zones_[static_cast<std::size_t>(zone)].pieces) {
            if (written < start) {
                result.emplace_back(Block::zeroed(start - written));
                written = start;
            }
            const std::uint64_t end = start + piece.size();
            for (; patch != patches.end() && patch->first < end; ++patch) {
                result.push_back(piece.slice(written - start, patch->first - written));
                result.push_back(patch->second);
                written = patch->first + patch->second.size();
            }
            result.push_back(piece.slice(written - start, end - written));
            written = start = end;
        }
    }
    return result;
}

} // namespace circlet::formats
