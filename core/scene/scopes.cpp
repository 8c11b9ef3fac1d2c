// Each converter writes scopes in its own way:
//
//     our lowering    the origin's module path: "layers.3.mlp"
//     TensorFlow      "net/block_3_expand/Relu6", with the names of what was fused after semicolons
//     AI Edge Torch   "package.Class/package.Class_attribute;"
//     TICO            "package.Class::node", the innermost module's class alone
#include "core/scene/scopes.h"

#include "core/base/text.h"
#include "core/scene/name_blocks.h"
#include "core/scene/names.h"
#include "core/scene/wiring.h"

#include <algorithm>
#include <array>
#include <unordered_map>

namespace circlet::scene {
namespace {

constexpr std::size_t none = std::string_view::npos;
constexpr std::size_t deepestScope = 12;
constexpr int deepestBlock = 3;
constexpr std::size_t mostOpenModules = 8;
constexpr int mostNamesInLayerName = 3;
constexpr std::size_t longestLayerName = 160;

using Path = std::vector<std::string_view>;

/// A bare number belongs to the scope before it, which is in the same string: "layers.3".
void extend(Path& path, std::string_view part) {
    if (!path.empty() && !part.empty() && std::ranges::all_of(part, isDigit) &&
        !isDigit(path.back().back())) {
        path.back() = {path.back().data(), part.data() + part.size()};
    } else if (!part.empty() && path.size() < deepestScope) {
        path.push_back(part);
    }
}

/// TensorFlow's functions open scopes of their own inside a layer.
bool isInternal(std::string_view part) {
    constexpr std::array<std::string_view, 8> internal{
        "batchnorm", "moments", "Tensordot", "einsum", "Gelu", "BiasAdd", "Conv1D", "separable_conv2d"};
    return std::ranges::any_of(internal, [&](std::string_view each) { return part.starts_with(each); }) &&
           std::ranges::count(internal, stemOf(part)) > 0;
}

/// "LayerNorm_0" from "torch.nn.LayerNorm_0"; any other part as it is.
std::string_view classIn(std::string_view part) {
    const std::size_t dot = part.rfind('.');
    const std::size_t start = dot == none ? none : part.find_first_not_of('_', dot + 1);
    const bool isClass =
        start != none && part[start] >= 'A' && part[start] <= 'Z' && !part.starts_with("tf.");
    return isClass ? part.substr(start) : part;
}

/// A convolution that was fused with an unnamed activation has that one's name first, and its own second.
std::string_view authorsName(std::string_view names) {
    if (names.find(';') == none) {
        return names;
    }
    const std::string_view first = firstName(names);
    const std::string_view second = firstName(names.substr(first.data() + first.size() - names.data()));
    const std::size_t shared = std::ranges::mismatch(first, second).in1 - first.begin();
    const std::size_t start = first.substr(0, shared).rfind('/') + 1;
    const std::size_t firstEnd = first.find('/', start);
    const std::size_t secondEnd = second.find('/', start);
    return firstEnd != none && secondEnd != none && isAutomaticName(first.substr(start, firstEnd - start)) &&
                   !isAutomaticName(second.substr(start, secondEnd - start))
               ? second
               : first;
}

/// The part of a name that holds its scopes.
std::string_view scopesIn(std::string_view name) {
    const std::size_t slash = name.rfind('/');
    if (slash == none) {
        const std::size_t start = numberedStartOf(name);
        return start > 0 && start < name.size() ? name : std::string_view();
    }
    const std::string_view last = name.substr(slash + 1);
    return classIn(last) == last ? name.substr(0, slash) : name;
}

/// PyTorch's plain layers are parts of the module around them, which TICO's names leave out.
bool isPlainLayer(std::string_view qualified) {
    const auto has = [&](std::string_view word) { return qualified.find(word) != none; };
    return (qualified.starts_with("torch.nn.") || has(".activations.")) && !has("LayerNorm") &&
           !has("GroupNorm") && !has("RMSNorm") && !has("Attention") && !has("Transformer") && !has(".rnn.");
}

struct ChildHash {
    std::size_t operator()(const std::pair<int, std::string_view>& child) const {
        return std::hash<std::string_view>()(child.second) * 31 + static_cast<std::size_t>(child.first);
    }
};

} // namespace

class ScopeTree::Reader {
public:
    Reader(const Model& model, std::vector<Scope>& scopes) : model_(model), scopes_(scopes) {}

    /// To be called in stored order.
    int scopeOf(OpId id) {
        const auto& origins = model_.op(id).origins;
        const auto origin =
            std::ranges::find_if(origins, [](const auto& each) { return !each->modulePath.empty(); });
        if (origin != origins.end()) {
            return scopeAt((*origin)->modulePath, '.');
        }
        const std::string_view name = authorsName(model_.name(id));
        if (const std::size_t colons = name.find("::"); colons != none && colons > 0) {
            return instanceOf(name.substr(0, colons), isResidualJoin(model_, id));
        }
        return scopeAt(scopesIn(name), '/');
    }

    /// Those that come from TensorFlow's kind of names.
    const std::vector<int>& layers() const { return layers_; }

private:
    int add(int parent, std::string_view name, Scope::Kind kind) {
        scopes_.push_back({std::string(name), std::string(name), parent, kind});
        return static_cast<int>(scopes_.size()) - 1;
    }

    int scopeAt(std::string_view text, char separator) {
        if (text == lastText_) {
            return lastScope_;
        }
        const bool isName = separator == '/';
        Path path;
        for (const std::string_view part : split(text, separator)) {
            if (!isName || path.empty() || !isInternal(part)) {
                extend(path, classIn(part));
            }
        }
        int scope = 0;
        for (const std::string_view part : path) {
            const auto [child, isNew] = children_.try_emplace({scope, part});
            if (isNew) {
                child->second =
                    add(scope, part,
                        isName && isAutomaticName(part) ? Scope::Kind::Automatic : Scope::Kind::Named);
            }
            if (isNew && isName) {
                layers_.push_back(child->second);
            }
            scope = child->second;
        }
        lastText_ = text;
        lastScope_ = scope;
        return scope;
    }

    /// A class that comes again before the next residual sum is still the same module, and those between
    /// were inside it. But a norm is never around another module.
    int instanceOf(std::string_view qualified, bool endsModules) {
        if (endsModules || open_.size() >= mostOpenModules) {
            open_.clear();
        }
        if (isPlainLayer(qualified)) {
            return 0;
        }
        const std::string_view name = qualified.substr(qualified.rfind('.') + 1);
        const auto known = std::ranges::find_if(open_, [&](int scope) {
            return scopes_[scope].name == name && (scope == open_.back() || name.find("Norm") == none);
        });
        if (known != open_.end()) {
            std::for_each(known + 1, open_.end(), [&](int inner) { scopes_[inner].parent = *known; });
            open_.erase(known + 1, open_.end());
            return open_.back();
        }
        const int scope = add(0, name, Scope::Kind::Block);
        if (!endsModules) {
            open_.push_back(scope);
        }
        return scope;
    }

    const Model& model_;
    std::vector<Scope>& scopes_;
    std::unordered_map<std::pair<int, std::string_view>, int, ChildHash> children_;
    std::vector<int> layers_;
    std::vector<int> open_;
    std::string_view lastText_;
    int lastScope_ = 0;
};

namespace {

/// Keras 3 adds "_1" to the name of every layer, or "_2" where that would repeat a name.
void removeAddedNumbers(std::vector<Scope>& scopes, const std::vector<int>& layers) {
    const auto numbered =
        std::ranges::count_if(layers, [&](int i) { return scopes[i].name.ends_with("_1"); });
    if (numbered < 3 || 100 * numbered <= 55 * std::ssize(layers)) {
        return;
    }
    for (const int layer : layers) {
        std::string& name = scopes[layer].name;
        if (name.size() > 2 && isDigit(name.back()) && name[name.size() - 2] == '_') {
            name.resize(name.size() - 2);
            scopes[layer].title = name;
        }
    }
}

void include(Scope& scope, int size, int first, int last) {
    scope.first = scope.size == 0 ? first : std::min(scope.first, first);
    scope.last = std::max(scope.last, last);
    scope.size += size;
}

} // namespace

ScopeTree::ScopeTree(const Model& model, int subgraph) : scopes_(1) {
    if (!model.hasSubgraph(subgraph)) {
        return;
    }
    innermost_.reserve(model.operators(subgraph).size());
    Reader reader(model, scopes_);
    for (const OpId id : model.operators(subgraph)) {
        const int index = static_cast<int>(innermost_.size());
        innermost_.push_back(reader.scopeOf(id));
        include(scopes_[innermost_.back()], 1, index, index);
        scoped_ += innermost_.back() > 0 ? 1 : 0;
    }
    for (int scope = count() - 1; scope > 0; --scope) {
        const Scope& inner = scopes_[scope];
        include(scopes_[inner.parent], inner.size, inner.first, inner.last);
    }
    removeAddedNumbers(scopes_, reader.layers());
    std::vector<std::vector<int>> children(scopes_.size());
    for (const int layer : reader.layers()) {
        if (scopes_[layer].kind == Scope::Kind::Named) {
            children[scopes_[layer].parent].push_back(layer);
        }
    }
    for (const std::vector<int>& siblings : children) {
        findBlocks(model, subgraph, siblings, 1);
    }
}

void ScopeTree::findBlocks(const Model& model, int subgraph, const std::vector<int>& siblings, int depth) {
    if (siblings.size() < 2) {
        return;
    }
    const IdList<OpId> ops = model.operators(subgraph);
    std::vector<NamedLayer> layers;
    for (const int sibling : siblings) {
        const Scope& layer = scopes_[sibling];
        const auto computed = std::ranges::count_if(
            model.op(ops[layer.last]).inputs, [&](TensorId input) { return model.producer(input).valid(); });
        layers.push_back({layer.title, layer.size, layer.first, layer.last, computed > 1});
    }
    for (const NamedBlock& block : blocksAmong(layers)) {
        using Clue = NamedBlock::Clue;
        Scope added{.title = block.title,
                    .parent = scopes_[siblings[block.layers.front()]].parent,
                    .kind = block.clue == Clue::SharedStart ? Scope::Kind::Named : Scope::Kind::Block};
        std::vector<int> inner;
        for (const int member : block.layers) {
            Scope& layer = scopes_[siblings[member]];
            include(added, layer.size, layer.first, layer.last);
            layer.parent = count();
            if (block.clue != Clue::NumberedEnd && layer.title.size() > block.title.size() + 1) {
                layer.title.erase(0, block.title.size() + 1);
                inner.push_back(siblings[member]);
            }
        }
        scopes_.push_back(std::move(added));
        if (depth < deepestBlock) {
            findBlocks(model, subgraph, inner, depth + 1);
        }
    }
}

std::string ScopeTree::layerName(const Model& model, OpId id) const {
    const bool isClass = model.name(id).find("::") != none && model.op(id).origins.empty();
    const int own = innermost_[model.indexOf(id)];
    std::string name;
    for (int scope = own;
         !isClass && !isAllAround(scope) && std::ranges::count(name, '/') + 1 < mostNamesInLayerName;
         scope = scopes_[scope].parent) {
        if (!scopes_[scope].name.empty()) {
            name.insert(0, scopes_[scope].name + (name.empty() ? "" : "/"));
        }
    }
    // The end of its own name tells it from the other operators of its scope.
    if (const std::string_view whole = authorsName(model.name(id));
        !name.empty() && scopes_[own].size > 1 && model.op(id).origins.empty() && whole.find('/') != none) {
        name += whole.substr(scopesIn(whole).size());
    }
    return name.empty() ? tellingName(publicName(model, model.op(id).output()), longestLayerName)
                        : shortened(printable(name), longestLayerName);
}

} // namespace circlet::scene
