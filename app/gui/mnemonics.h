#pragma once

class QMenu;

namespace circlet {

/// Features choose their letters without knowing of each other. An entry whose letter an earlier one has gets
/// another, the start of a word if it can. Submenus are included.
void makeMnemonicsUnique(const QMenu& menu);

} // namespace circlet
