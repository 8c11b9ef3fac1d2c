#include "core/scene/names.h"

#include "core/base/text.h"

#include <algorithm>

namespace circlet::scene {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::size_t deepestScope = 12;

bool isDigit(char c) {
    return c >= '0' && c <= '9';
}

/// TensorFlow joins the names of fused operators with semicolons; the first is that of the result.
std::string_view firstName(std::string_view name) {
    const std::size_t start = name.find_first_not_of(';');
    return start == none ? name : name.substr(start, name.find(';', start) - start);
}

/// "Linear::mul" from "torch.nn.Linear::mul".
std::string_view withoutPackage(std::string_view name) {
    const std::size_t colons = name.find("::");
    const std::size_t dot = colons == none ? none : name.rfind('.', colons);
    return dot == none ? name : name.substr(dot + 1);
}

/// Keras has flat names, whose numbered beginnings are scopes: "conv3", "block12" in "conv3_block12_relu".
void addNumberedPrefixes(std::vector<std::string_view>& scopes, std::string_view& name) {
    for (std::size_t end = name.find('_'); end != none; end = name.find('_', end + 1)) {
        const std::string_view rest = name.substr(end + 1);
        if (std::ranges::any_of(name.substr(0, end), isDigit) &&
            rest.find_first_not_of("0123456789_") != none && !isDigit(name.front())) {
            scopes.push_back(name.substr(0, end));
            name = rest;
            end = 0;
        }
    }
}

/// A bare number belongs to the scope before it, which is in the same string: "layers.3".
void addScope(std::vector<std::string_view>& scopes, std::string_view part) {
    if (part.empty()) {
        return;
    }
    if (!scopes.empty() && std::ranges::all_of(part, isDigit) && !isDigit(scopes.back().back())) {
        scopes.back() = {scopes.back().data(), part.data() + part.size()};
    } else {
        scopes.push_back(part);
    }
}

std::vector<std::string_view> modulesOf(std::string_view path) {
    std::vector<std::string_view> scopes;
    for (const std::string_view part : split(path, '.')) {
        addScope(scopes, part);
    }
    return scopes;
}

std::vector<std::string_view> scopesInName(std::string_view name) {
    name = withoutPackage(firstName(name));
    if (const std::size_t colons = name.find("::"); colons != none && colons > 0) {
        return {name.substr(0, colons)};
    }
    std::vector<std::string_view> scopes;
    for (std::size_t slash = name.find('/'); slash != none; slash = name.find('/')) {
        std::string_view part = name.substr(0, slash);
        name.remove_prefix(slash + 1);
        addNumberedPrefixes(scopes, part);
        addScope(scopes, part);
    }
    return scopes;
}

/// "2D", "L2" and "LSTM" stay as they are.
bool isAbbreviation(std::string_view word) {
    constexpr std::array known{"LSTM", "RNN", "GRU", "SVDF", "RMS", "ND", "BCQ", "LSH", "GELU", "ELU"};
    return std::ranges::any_of(word, isDigit) ? word.size() <= 2 : std::ranges::count(known, word) > 0;
}

} // namespace

std::string tellingName(std::string_view name, std::size_t limit) {
    std::string_view part = withoutPackage(firstName(name));
    while (part.size() > limit) {
        const std::size_t slash = part.find('/');
        // The last part alone is only the kind of operator, which the card says anyway.
        if (slash == none || part.find('/', slash + 1) == none) {
            break;
        }
        part.remove_prefix(slash + 1);
    }
    return elided(printable(part), limit);
}

std::string operatorTitle(const Model& model, OpId id) {
    const Opcode opcode = model.opcode(id);
    const std::string name = model.typeName(id);
    if (opcode == Opcode::CUSTOM || !opcodeNamed(name)) {
        return elided(printable(name), 40);
    }
    if (opcode == Opcode::PADV2) {
        return "PadV2";
    }
    std::string title;
    for (const std::string_view word : split(name, '_')) {
        title += isAbbreviation(word) || word.empty() ? std::string(word)
                                                      : word.front() + lowercased(word.substr(1));
    }
    return title;
}

std::vector<std::string_view> scopesOf(const Model& model, OpId id) {
    const auto& origins = model.op(id).origins;
    const auto origin =
        std::ranges::find_if(origins, [](const auto& each) { return !each->modulePath.empty(); });
    std::vector<std::string_view> scopes =
        origin == origins.end() ? scopesInName(model.name(id)) : modulesOf((*origin)->modulePath);
    scopes.resize(std::min(scopes.size(), deepestScope));
    return scopes;
}

} // namespace circlet::scene
