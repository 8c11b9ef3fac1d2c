#include "core/verify/groups.h"

#include "core/ops/codes.h"

#include <fmt/format.h>

#include <unordered_map>

namespace circlet {
namespace {

std::string likenessOf(const Model& model, const Diagnostic& diagnostic) {
    const Place& place = diagnostic.place;
    std::string key = fmt::format("{} {} {}", diagnostic.code, static_cast<int>(diagnostic.severity),
                                  static_cast<int>(diagnostic.target));
    // What is said of an output, or of a whole chain that nothing needs, does not depend on the operator.
    if (model.contains(place.op) && place.output < 0 && diagnostic.code != Code::DEAD_OPERATOR) {
        key += fmt::format(" {} {} {}", model.typeName(place.op), place.input, place.field);
    }
    for (const Fix& fix : diagnostic.fixes) {
        key += fmt::format(" {} {}", fix.safe, fix.kind);
    }
    return key;
}

} // namespace

std::vector<std::vector<std::size_t>> groupAlike(const Model& model,
                                                 const std::vector<Diagnostic>& diagnostics) {
    std::vector<std::vector<std::size_t>> groups;
    std::unordered_map<std::string, std::size_t> known;
    for (std::size_t index = 0; index < diagnostics.size(); ++index) {
        const std::size_t group =
            known.try_emplace(likenessOf(model, diagnostics[index]), groups.size()).first->second;
        groups.resize(known.size());
        groups[group].push_back(index);
    }
    return groups;
}

} // namespace circlet
