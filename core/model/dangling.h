// Keeps dangling indices dangling while the lists that they point past grow. Only core/model includes this.
#pragma once

#include "core/model/editor.h"
#include "core/model/references.h"

namespace circlet::detail {

/// How far a dangling index is moved when its list grows to reach it.
inline constexpr std::int64_t danglingLeap = 1'000'000;

template <class IdType>
IdType outOfReach(IdType id, std::int64_t count) {
    const bool reached = id.isDangling() && id.danglingIndex() >= 0 && id.danglingIndex() < count;
    return reached ? IdType::dangling(id.danglingIndex() + count + danglingLeap) : id;
}

/// Sets every part of the subgraph anew, which also notes the dangling indices that it still has.
void mapSubgraph(Editor& editor, int subgraph, const ReferenceMap& map);
void mapModel(Editor& editor, const ReferenceMap& map);

} // namespace circlet::detail
