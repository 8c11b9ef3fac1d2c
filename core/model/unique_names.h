// The one maker of new names: "relu", then "relu_1", "relu_2" and so on.
#pragma once

#include "core/model/model.h"

#include <unordered_map>

namespace circlet {

/// A set of names in use. A new name depends only on that set, so a script makes the same names whether its
/// lines run together or one by one. Making many from one stem takes constant time for each.
class UniqueNames {
public:
    UniqueNames() = default;
    /// Those of the model's tensors.
    explicit UniqueNames(const Model& model);

    /// False if it was in use already. It stays in use until it is released as often as it was taken.
    bool take(std::string_view name);
    void release(std::string_view name);

    /// `stem` if that is free, and otherwise with the lowest number that makes it so. An empty stem stands
    /// for "tensor".
    std::string firstFree(std::string_view stem);
    /// The same, and takes it.
    std::string make(std::string_view stem);

private:
    /// By a hash of the name.
    std::unordered_map<std::uint64_t, int> uses_;
    /// For a stem, a number below which all are in use.
    std::unordered_map<std::string, std::int64_t> firstUntried_;
};

} // namespace circlet
