// The block stands at the start of a name or at its end. Both readings are tried, and the one wins whose
// blocks lie closer together in the graph: "conv_1" is no block if it turns up all over the network.
#include "core/scene/name_blocks.h"

#include "core/base/text.h"

#include <algorithm>
#include <array>
#include <map>

namespace circlet::scene {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::string_view digits = "0123456789";
constexpr int fewestInSeries = 3;
/// So many names must end in "stem_1" for "stem" to be part of the block's name rather than of the layer's.
constexpr int fewestWithOneEnding = 4;

using Layers = std::span<const NamedLayer>;
using Members = std::map<std::string_view, std::vector<int>>;
using Clue = NamedBlock::Clue;

bool isNumber(std::string_view word) {
    return !word.empty() && word.find_first_not_of(digits) == none;
}

/// "block2b", but not "conv2d".
bool isLettered(std::string_view word) {
    if (word.size() < 3 || !isDigit(word[word.size() - 2]) || word.back() < 'a' || word.back() > 'z') {
        return false;
    }
    constexpr std::array withRank{"conv", "pool", "pooling", "norm", "padding", "cropping", "sampling"};
    const std::string before = lowercased(word.substr(0, word.size() - 2));
    return word.back() != 'd' ||
           std::ranges::none_of(withRank, [&](const char* kind) { return before.ends_with(kind); });
}

int operatorsIn(Layers layers, const std::vector<int>& members) {
    int size = 0;
    for (const int member : members) {
        size += layers[member].size;
    }
    return size;
}

/// The share of the operators from the first member to the last that are theirs.
double densityOf(Layers layers, const std::vector<int>& members) {
    int first = layers[members.front()].first;
    int last = first;
    for (const int member : members) {
        first = std::min(first, layers[member].first);
        last = std::max(last, layers[member].last);
    }
    return static_cast<double>(operatorsIn(layers, members)) / (last - first + 1);
}

double meritOf(Layers layers, const std::vector<NamedBlock>& blocks) {
    double merit = 0;
    for (const NamedBlock& block : blocks) {
        merit +=
            block.layers.size() > 1 ? operatorsIn(layers, block.layers) * densityOf(layers, block.layers) : 0;
    }
    return merit;
}

std::vector<NamedBlock> byNumberedStarts(Layers layers) {
    Members members;
    std::vector<int> unnumbered;
    for (int i = 0; i < std::ssize(layers); ++i) {
        const std::size_t length = numberedStartOf(layers[i].name);
        (length == 0 ? unnumbered : members[layers[i].name.substr(0, length)]).push_back(i);
    }
    std::map<std::string_view, int> series;
    for (const auto& entry : members) {
        ++series[stemOf(entry.first)];
    }
    const auto isSeries = [&](std::string_view stem) {
        const auto found = series.find(stem);
        return found != series.end() && found->second >= fewestInSeries;
    };
    // The first of a series may lack the number: "unit_conv", then "unit_1_conv".
    for (const int layer : unnumbered) {
        const std::string_view name = layers[layer].name;
        for (std::size_t end = name.find('_'); end != none; end = name.find('_', end + 1)) {
            if (isSeries(name.substr(0, end))) {
                members[name.substr(0, end)].push_back(layer);
                break;
            }
        }
    }
    std::vector<NamedBlock> blocks;
    for (auto& [start, own] : members) {
        const NamedLayer& one = layers[own.front()];
        const bool namesMore = one.name != start || (one.joins && one.size == 1);
        if (own.size() > 1 || (namesMore && isSeries(stemOf(start)))) {
            blocks.push_back({std::string(start), Clue::NumberedStart, std::move(own)});
        }
    }
    return blocks;
}

std::string_view commonestWord(Layers layers, const std::vector<int>& members) {
    std::map<std::string_view, int> counts;
    for (const int member : members) {
        for (const std::string_view word : split(layers[member].name, '_')) {
            counts[word] += word.find_first_of(digits) == none ? 1 : 0;
        }
    }
    return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

std::vector<NamedBlock> byNumberedEnds(Layers layers) {
    Members withWord;
    for (int i = 0; i < std::ssize(layers); ++i) {
        const std::string_view name = layers[i].name;
        const std::size_t last = name.rfind('_');
        const std::size_t before = last == none || last == 0 ? none : name.rfind('_', last - 1);
        if (before != none && isNumber(name.substr(last + 1))) {
            withWord[name.substr(before + 1)].push_back(i);
        }
    }
    Members members;
    for (const auto& [ending, own] : withWord) {
        const std::size_t gap = ending.find('_');
        const bool keepsWord = std::ssize(own) >= fewestWithOneEnding && ending.find_first_of(digits) > gap;
        std::ranges::copy(own, std::back_inserter(members[keepsWord ? ending : ending.substr(gap + 1)]));
    }
    std::vector<NamedBlock> blocks;
    for (auto& [ending, own] : members) {
        if (std::ssize(own) >= fewestInSeries) {
            const std::string word = isNumber(ending) ? std::string(commonestWord(layers, own)) + "_" : "";
            blocks.push_back({word + std::string(ending), Clue::NumberedEnd, std::move(own)});
        }
    }
    return blocks;
}

/// In whole words.
std::string_view sharedStartOf(Layers layers, const std::vector<int>& members) {
    std::string_view start = layers[members.front()].name;
    for (const int member : members) {
        const std::string_view name = layers[member].name;
        while (!name.starts_with(start) || (name.size() > start.size() && name[start.size()] != '_')) {
            start = start.substr(0, start.rfind('_'));
        }
    }
    return start;
}

void addSharedStarts(Layers layers, std::vector<NamedBlock>& blocks) {
    std::vector<bool> taken(layers.size());
    for (const NamedBlock& block : blocks) {
        for (const int layer : block.layers) {
            taken[layer] = true;
        }
    }
    Members members;
    for (int i = 0; i < std::ssize(layers); ++i) {
        const std::string_view name = layers[i].name;
        if (const std::size_t end = name.find('_');
            !taken[i] && end != none && end > 0 && numberedStartOf(name) != name.size()) {
            members[name.substr(0, end)].push_back(i);
        }
    }
    for (auto& [word, own] : members) {
        if (own.size() > 1 && densityOf(layers, own) >= 0.5) {
            std::string title(sharedStartOf(layers, own));
            blocks.push_back({std::move(title), Clue::SharedStart, std::move(own)});
        }
    }
}

} // namespace

std::vector<NamedBlock> blocksAmong(Layers layers) {
    std::vector<NamedBlock> blocks = byNumberedStarts(layers);
    if (std::vector<NamedBlock> others = byNumberedEnds(layers);
        others.size() > 1 && meritOf(layers, others) > 1.5 * meritOf(layers, blocks)) {
        blocks = std::move(others);
    }
    addSharedStarts(layers, blocks);
    return blocks;
}

bool isAutomaticName(std::string_view name) {
    // The layers of Keras, without their ranks.
    static const std::vector<std::string_view> layers =
        split("activation add average average_pooling batch_normalization concatenate conv conv_transpose "
              "cropping dense depthwise_conv dropout elu flatten global_average_pooling global_max_pooling "
              "group_normalization lambda layer_normalization leaky_re_lu max_pooling maximum minimum "
              "multi_head_attention multiply normalization p_re_lu permute re_lu rescaling reshape resizing "
              "separable_conv softmax spatial_dropout subtract up_sampling zero_padding",
              ' ');
    if (name.starts_with("tf.") || name.starts_with("tf_op_layer")) {
        return true;
    }
    for (std::size_t gap = name.rfind('_'); gap != none && isNumber(name.substr(gap + 1));
         gap = name.rfind('_')) {
        name = name.substr(0, gap);
    }
    std::string kind(name);
    const std::size_t rank = kind.find_first_of("123");
    const bool hasRank = rank != none && kind.compare(rank + 1, 1, "d") == 0;
    if (hasRank) {
        kind.erase(rank, 2);
    }
    // "conv" alone is a name that people give.
    return (hasRank || kind != "conv") && std::ranges::binary_search(layers, std::string_view(kind));
}

std::size_t numberedStartOf(std::string_view name) {
    if (name.empty() || isDigit(name.front())) {
        return 0;
    }
    for (std::size_t start = 0; start < name.size();) {
        const std::size_t end = std::min(name.find('_', start), name.size());
        if (const std::string_view word = name.substr(start, end - start);
            !word.empty() && (isDigit(word.back()) || isLettered(word))) {
            return end == name.size() || name.find_first_not_of("0123456789_.", end) != none ? end : 0;
        }
        start = end + 1;
    }
    return 0;
}

std::string_view stemOf(std::string_view name) {
    return name.substr(0, isLettered(name) ? name.size() - 1 : name.find_last_not_of("0123456789_./- ") + 1);
}

} // namespace circlet::scene
