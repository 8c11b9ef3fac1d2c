#include "core/scene/spatial_index.h"

namespace circlet::scene {
namespace {

constexpr std::size_t fanOut = 4;

} // namespace

SpatialIndex::SpatialIndex(std::vector<Entry> entries, bool horizontal) {
    if (entries.empty()) {
        return;
    }
    std::ranges::sort(entries, {}, [horizontal](const Entry& entry) {
        return horizontal ? std::tuple(entry.bounds.x, entry.bounds.y, entry.item)
                          : std::tuple(entry.bounds.y, entry.bounds.x, entry.item);
    });
    levels_.push_back(std::move(entries));
    while (levels_.back().size() > 1) {
        std::vector<Entry> level;
        level.reserve(levels_.back().size() / fanOut + 1);
        for (std::size_t i = 0; i < levels_.back().size(); ++i) {
            const Entry& entry = levels_.back()[i];
            if (i % fanOut == 0) {
                level.push_back(entry);
            }
            level.back().bounds = level.back().bounds.united(entry.bounds);
        }
        levels_.push_back(std::move(level));
    }
}

std::vector<SpatialIndex::Entry> SpatialIndex::query(const Rect& area, double grain) const {
    std::vector<Entry> found;
    if (!levels_.empty()) {
        collect(
            levels_.size() - 1, 0, area,
            [grain](const Rect& rect) { return rect.width * rect.height < grain; }, found);
    }
    return found;
}

std::vector<SpatialIndex::Entry> SpatialIndex::queryCoarsely(const Rect& area, Point grain) const {
    std::vector<Entry> found;
    if (!levels_.empty()) {
        collect(
            levels_.size() - 1, 0, area,
            [grain](const Rect& rect) { return rect.width < grain.x && rect.height < grain.y; }, found);
    }
    return found;
}

template <class IsFine>
void SpatialIndex::collect(std::size_t level, std::size_t index, const Rect& area, const IsFine& isFine,
                           std::vector<Entry>& found) const {
    const Entry& entry = levels_[level][index];
    if (!entry.bounds.touches(area)) {
        return;
    }
    if (level == 0 || isFine(entry.bounds)) {
        found.push_back(entry);
        return;
    }
    const std::size_t end = std::min((index + 1) * fanOut, levels_[level - 1].size());
    for (std::size_t child = index * fanOut; child < end; ++child) {
        collect(level - 1, child, area, isFine, found);
    }
}

} // namespace circlet::scene
