#include "core/scene/names.h"

#include "core/base/encoding.h"
#include "core/base/text.h"

#include <algorithm>
#include <numeric>

namespace circlet::scene {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view separators = "_/.:- ";
/// Of a longer name, the middle goes before words are weighed.
constexpr std::size_t longestWeighed = 200;

/// Each without the separators that follow it.
std::vector<std::string_view> wordsOf(std::string_view name) {
    std::vector<std::string_view> words;
    for (std::size_t start = name.find_first_not_of(separators); start != none;) {
        const std::size_t end = name.find_first_of(separators, start);
        words.push_back(name.substr(start, end - start));
        start = name.find_first_not_of(separators, end);
    }
    return words;
}

/// An ellipsis takes the place of each run of dropped words, and of the separators around it.
std::string withoutWords(const std::vector<std::string_view>& words, const std::vector<bool>& dropped) {
    std::string text;
    for (std::size_t i = 0; i < words.size(); ++i) {
        const bool joined = i > 0 && dropped[i - 1] == dropped[i];
        if (dropped[i]) {
            text += joined ? "" : "…";
        } else {
            text.append(joined ? words[i - 1].data() + words[i - 1].size() : words[i].data(),
                        words[i].data() + words[i].size());
        }
    }
    return text;
}

} // namespace

std::string_view firstName(std::string_view name) {
    const std::size_t start = name.find_first_not_of(';');
    return start == none ? name : name.substr(start, name.find(';', start) - start);
}

std::string_view withoutPackage(std::string_view name) {
    const std::size_t colons = name.find("::");
    const std::size_t dot = colons == none ? none : name.rfind('.', colons);
    return dot == none ? name : name.substr(dot + 1);
}

std::string shortened(std::string_view name, std::size_t limit, std::span<const std::string> others) {
    if (characterCount(name) <= limit) {
        return std::string(name);
    }
    std::string text = elided(name, std::max(limit, longestWeighed));
    const std::string whole = text;
    const std::vector<std::string_view> words = wordsOf(whole);
    std::vector<int> sharers(words.size());
    for (const std::string& other : others) {
        const std::vector<std::string_view> theirs = wordsOf(other);
        for (std::size_t i = 0; i < words.size(); ++i) {
            sharers[i] += std::ranges::find(theirs, words[i]) != theirs.end() ? 1 : 0;
        }
    }
    std::vector<std::size_t> turns(words.size());
    std::iota(turns.begin(), turns.end(), 0);
    std::ranges::stable_sort(turns, {}, [&](std::size_t i) {
        // A number tells a name from those of other blocks, but not if it is all that would be left.
        const bool isOwn = !others.empty() && sharers[i] == 0;
        const bool isLast = others.empty() && i + 1 == words.size();
        return std::tuple(isOwn || isLast, words[i].find_first_of("0123456789") != none, -sharers[i]);
    });
    std::vector<bool> dropped(words.size());
    for (std::size_t turn = 0; turn + 1 < turns.size() && characterCount(text) > limit; ++turn) {
        dropped[turns[turn]] = true;
        std::string shorter = withoutWords(words, dropped);
        // Part of a long word says more than none of it.
        if (2 * characterCount(shorter) < limit) {
            break;
        }
        text = std::move(shorter);
    }
    return elided(text, limit);
}

std::string tellingName(std::string_view name, std::size_t limit, std::span<const std::string> others) {
    std::string_view part = withoutPackage(firstName(name));
    while (part.size() > limit && others.empty()) {
        const std::size_t slash = part.find('/');
        // The last part alone is only the kind of operator, which the card says anyway.
        if (slash == none || part.find('/', slash + 1) == none) {
            break;
        }
        part.remove_prefix(slash + 1);
    }
    return shortened(printable(part), limit, others);
}

std::string operatorTitle(const Model& model, OpId id) {
    return elided(printable(model.typeName(id)), 40);
}

std::string_view signatureName(const Model& model, TensorId id) {
    for (const Signature& signature : model.info().signatures) {
        for (const auto* entries : {&signature.inputs, &signature.outputs}) {
            if (const auto found = std::ranges::find(*entries, id, &SignatureEntry::tensor);
                found != entries->end()) {
                return found->alias;
            }
        }
    }
    return {};
}

std::string_view publicName(const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    const std::string_view alias = signatureName(model, id);
    return alias.empty() && tensor != nullptr ? tensor->name : alias;
}

} // namespace circlet::scene
