#include "views/outline/outline_model.h"

#include "core/scene/names.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/theme.h"

namespace circlet {

struct OutlineModel::Item {
    enum class Kind : std::uint8_t { Root, Subgraph, Inputs, Outputs, Group, Range, Operator, Tensor };

    Kind kind = Kind::Root;
    int subgraph = -1;
    /// Indices of the operators in it.
    int begin = 0;
    int end = 0;
    /// The group that it is, or for a range the one that it is part of.
    int group = -1;
    TensorId tensor;
    Item* parent = nullptr;
    int row = 0;
    bool listed = false;
    std::vector<Item> children;

    bool isLeaf() const { return kind == Kind::Operator || kind == Kind::Tensor; }
    bool isObject() const { return isLeaf() || kind == Kind::Subgraph; }
};

OutlineModel::OutlineModel(QObject* parent) : QAbstractItemModel(parent), root_(std::make_unique<Item>()) {}

OutlineModel::~OutlineModel() = default;

void OutlineModel::setContent(const Model& model, std::vector<scene::Groups> groups) {
    beginResetModel();
    model_ = model;
    groups_ = std::move(groups);
    root_ = std::make_unique<Item>();
    endResetModel();
}

OutlineModel::Item& OutlineModel::nodeAt(const QModelIndex& index) const {
    return index.isValid() ? *static_cast<Item*>(index.internalPointer()) : *root_;
}

std::vector<OutlineModel::Item>& OutlineModel::childrenOf(Item& node) const {
    if (!std::exchange(node.listed, true)) {
        node.children = makeChildren(node);
        int row = 0;
        for (Item& child : node.children) {
            child.parent = &node;
            child.row = row++;
        }
    }
    return node.children;
}

std::vector<OutlineModel::Item> OutlineModel::makeChildren(const Item& node) const {
    using Kind = Item::Kind;
    std::vector<Item> children;
    if (node.kind == Kind::Root) {
        for (int i = 0; i < model_.subgraphCount(); ++i) {
            children.push_back({Kind::Subgraph, i, 0, static_cast<int>(model_.operators(i).size())});
        }
    } else if (node.kind == Kind::Inputs || node.kind == Kind::Outputs) {
        const Subgraph& subgraph = model_.subgraph(node.subgraph);
        for (const TensorId id : node.kind == Kind::Inputs ? subgraph.inputs : subgraph.outputs) {
            if (model_.contains(id)) {
                children.push_back({.kind = Kind::Tensor, .subgraph = node.subgraph, .tensor = id});
            }
        }
    } else if (!node.isLeaf()) {
        children = operatorsAndGroups(node);
    }
    if (node.kind == Kind::Subgraph) {
        children.insert(children.begin(), {Kind::Inputs, node.subgraph});
        children.push_back({Kind::Outputs, node.subgraph});
    }
    return children;
}

std::vector<OutlineModel::Item> OutlineModel::operatorsAndGroups(const Item& node) const {
    const scene::Groups& groups = groups_[node.subgraph];
    std::vector<Item> items;
    for (int at = node.begin; at < node.end; at = items.back().end) {
        int group = at < std::ssize(groups.innermost) ? groups.innermost[at] : -1;
        while (group != node.group && groups.all[group].parent != node.group) {
            group = groups.all[group].parent;
        }
        items.push_back(group == node.group
                            ? Item{Item::Kind::Operator, node.subgraph, at, at + 1}
                            : Item{Item::Kind::Group, node.subgraph, at, groups.all[group].end, group});
    }
    constexpr std::size_t mostRows = 300;
    if (items.size() <= mostRows) {
        return items;
    }
    std::size_t size = 100;
    while (items.size() / size > mostRows) {
        size *= 10;
    }
    std::vector<Item> ranges;
    for (std::size_t first = 0; first < items.size(); first += size) {
        const Item& last = items[std::min(first + size, items.size()) - 1];
        ranges.push_back({Item::Kind::Range, node.subgraph, items[first].begin, last.end, node.group});
    }
    return ranges;
}

QModelIndex OutlineModel::indexOf(const Object& object) const {
    if (object.kind == Object::Kind::Model || !exists(model_, object)) {
        return {};
    }
    Item* node = &childrenOf(*root_)[subgraphOf(model_, object)];
    if (object.kind == Object::Kind::Tensor) {
        Item& list = model_.isInput(object.tensor) ? childrenOf(*node).front() : childrenOf(*node).back();
        const auto found = std::ranges::find(childrenOf(list), object.tensor, &Item::tensor);
        return found == list.children.end() ? QModelIndex() : createIndex(found->row, 0, &*found);
    }
    while (object.kind == Object::Kind::Operator && !node->isLeaf()) {
        const std::int64_t at = model_.indexOf(object.op);
        node = &*std::ranges::find_if(childrenOf(*node), [at](const Item& child) { return at < child.end; });
    }
    return createIndex(node->row, 0, node);
}

Object OutlineModel::objectOf(const Item& node) const {
    if (node.kind == Item::Kind::Subgraph) {
        return Object::ofSubgraph(node.subgraph);
    }
    return node.kind == Item::Kind::Tensor ? Object::of(node.tensor)
                                           : Object::of(model_.operators(node.subgraph)[node.begin]);
}

std::vector<Object> OutlineModel::objectsAt(const QModelIndex& index) const {
    Item& node = nodeAt(index);
    if (node.isObject()) {
        return {objectOf(node)};
    }
    std::vector<Object> objects;
    if (node.kind == Item::Kind::Inputs || node.kind == Item::Kind::Outputs) {
        for (const Item& child : childrenOf(node)) {
            objects.push_back(objectOf(child));
        }
    } else if (node.kind != Item::Kind::Root) {
        const IdList<OpId> operators = model_.operators(node.subgraph);
        for (int i = node.begin; i < node.end; ++i) {
            objects.push_back(Object::of(operators[i]));
        }
    }
    std::ranges::reverse(objects);
    return objects;
}

QString OutlineModel::keyOf(const QModelIndex& index) const {
    const Item& node = nodeAt(index);
    const QString group = node.group < 0 ? QString() : wholeText(groups_[node.subgraph].all[node.group].key);
    return QString("%1/%2/%3/%4")
        .arg(node.subgraph)
        .arg(static_cast<int>(node.kind))
        .arg(node.kind == Item::Kind::Range ? node.begin : 0)
        .arg(group);
}

QModelIndex OutlineModel::index(int row, int column, const QModelIndex& parent) const {
    return hasIndex(row, column, parent) ? createIndex(row, column, &childrenOf(nodeAt(parent))[row])
                                         : QModelIndex();
}

QModelIndex OutlineModel::parent(const QModelIndex& index) const {
    const Item* parent = nodeAt(index).parent;
    return parent == nullptr || parent == root_.get() ? QModelIndex() : createIndex(parent->row, 0, parent);
}

int OutlineModel::rowCount(const QModelIndex& parent) const {
    return parent.column() > 0 ? 0 : static_cast<int>(childrenOf(nodeAt(parent)).size());
}

bool OutlineModel::hasChildren(const QModelIndex& parent) const {
    return parent.column() <= 0 && !nodeAt(parent).isLeaf();
}

QString OutlineModel::titleOf(const Item& node) const {
    switch (node.kind) {
    case Item::Kind::Inputs: return tr("Inputs");
    case Item::Kind::Outputs: return tr("Outputs");
    case Item::Kind::Group: return displayText(groups_[node.subgraph].all[node.group].title);
    case Item::Kind::Range: return QString("op:%1 – %2").arg(node.begin).arg(node.end - 1);
    case Item::Kind::Operator: return displayText(scene::operatorTitle(model_, objectOf(node).op));
    default: return objectTitle(model_, objectOf(node));
    }
}

QIcon OutlineModel::iconOf(const Item& node) const {
    switch (node.kind) {
    case Item::Kind::Inputs: return theme::icon("input", Color::MutedText);
    case Item::Kind::Outputs: return theme::icon("output", Color::MutedText);
    case Item::Kind::Group: return theme::icon("group", Color::MutedText);
    case Item::Kind::Range: return theme::icon("list", Color::MutedText);
    case Item::Kind::Tensor: return theme::icon("tensor", Color::MutedText);
    default: return objectIcon(model_, objectOf(node));
    }
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Item& node = nodeAt(index);
    if (role == Qt::ToolTipRole) {
        const QString detail = node.isObject() ? objectDetail(model_, objectOf(node))
                               : node.end > 0  ? tr("op:%1 – %2").arg(node.begin).arg(node.end - 1)
                                               : QString();
        return plainToolTip((titleOf(node) + '\n' + detail).trimmed());
    }
    if (index.column() == 0) {
        return role == Qt::DisplayRole      ? titleOf(node)
               : role == Qt::DecorationRole ? QVariant(iconOf(node))
                                            : QVariant();
    }
    switch (role) {
    case Qt::DisplayRole: return node.kind == Item::Kind::Operator ? QString::number(node.begin) : QString();
    case Qt::ForegroundRole: return theme::color(Color::MutedText);
    case Qt::FontRole: return theme::font(Font::Small);
    case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    default: return {};
    }
}

} // namespace circlet
