#pragma once

#include "core/base/error.h"
#include "core/base/text.h"

#include <map>
#include <set>

namespace circlet::lower {

/// The lowerings of one front end, by name and, for the manual, by family.
template <class Entry>
class LoweringTable {
public:
    /// `names` are separated by spaces.
    void add(std::string_view names, const Entry& entry) {
        for (const std::string_view name : circlet::split(names, ' ')) {
            if (!entries_.emplace(name, entry).second) {
                fail("{} has two lowerings", name);
            }
            families_.back().second.emplace(name);
        }
    }

    /// Null if there is none.
    const Entry* named(std::string_view name) const {
        const auto found = entries_.find(name);
        return found == entries_.end() ? nullptr : &found->second;
    }

    std::string asMarkdown() const {
        std::string table = "| Family | Operators |\n|---|---|\n";
        for (const auto& [title, names] : families_) {
            table +=
                fmt::format("| {} | `{}` |\n", title, joined(std::vector(names.begin(), names.end()), "` `"));
        }
        return table;
    }

protected:
    /// Each family is a title, and the function that adds its lowerings.
    template <class Table>
    static Table withFamilies(std::initializer_list<std::pair<const char*, void (*)(Table&)>> families) {
        Table table;
        for (const auto& [title, addFamily] : families) {
            table.families_.push_back({title, {}});
            addFamily(table);
        }
        return table;
    }

private:
    std::map<std::string, Entry, std::less<>> entries_;
    std::vector<std::pair<std::string, std::set<std::string>>> families_;
};

} // namespace circlet::lower
