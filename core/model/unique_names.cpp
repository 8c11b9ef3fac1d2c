#include "core/model/unique_names.h"

#include "core/base/text.h"

#include <fmt/core.h>

namespace circlet {

UniqueNames::UniqueNames(const Model& model) {
    uses_.reserve(model.tensorCount());
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        for (const TensorId id : model.tensors(subgraph)) {
            take(model.tensor(id).name);
        }
    }
}

bool UniqueNames::take(std::string_view name) {
    return ++uses_[hashBytes(asBytes(name))] == 1;
}

void UniqueNames::release(std::string_view name) {
    const auto entry = uses_.find(hashBytes(asBytes(name)));
    if (entry == uses_.end() || --entry->second > 0) {
        return;
    }
    uses_.erase(entry);
    const std::size_t cut = name.rfind('_');
    const std::int64_t number = parseInteger(name.substr(cut + 1)).value_or(0);
    if (const auto untried = firstUntried_.find(std::string(name.substr(0, cut)));
        untried != firstUntried_.end() && number > 0) {
        untried->second = std::min(untried->second, number);
    }
}

std::string UniqueNames::firstFree(std::string_view stem) {
    std::string plain(stem.empty() ? "tensor" : stem);
    const auto isFree = [this](const std::string& name) { return !uses_.contains(hashBytes(asBytes(name))); };
    if (isFree(plain)) {
        return plain;
    }
    for (std::int64_t& number = firstUntried_.try_emplace(plain, 1).first->second;; ++number) {
        if (std::string name = fmt::format("{}_{}", plain, number); isFree(name)) {
            return name;
        }
    }
}

std::string UniqueNames::make(std::string_view stem) {
    std::string name = firstFree(stem);
    take(name);
    return name;
}

} // namespace circlet
