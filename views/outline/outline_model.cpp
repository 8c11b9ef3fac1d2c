#include "views/outline/outline_model.h"

#include "core/base/text.h"
#include "core/scene/card.h"
#include "core/scene/names.h"
#include "views/object_text.h"
#include "views/text.h"
#include "views/theme.h"
#include "views/widgets/name_delegate.h"

namespace circlet {

struct OutlineModel::Item {
    enum class Kind : std::uint8_t { Root, Subgraph, Inputs, Outputs, Group, Range, Operator, Tensor };

    Kind kind = Kind::Root;
    int subgraph = -1;
    /// The places of its operators in `Groups::order`.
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

void OutlineModel::setContent(const Model& model, std::vector<Contents> contents) {
    beginResetModel();
    model_ = model;
    contents_ = std::move(contents);
    icons_.clear();
    root_ = std::make_unique<Item>();
    endResetModel();
}

void OutlineModel::setColors(ColorOf colorOf) {
    if (colorOf_ || colorOf) {
        icons_.clear();
    }
    colorOf_ = std::move(colorOf);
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
    const auto parts = contents_[node.subgraph].groups->partsOf(node.group, node.begin, node.end);
    std::vector<Item> items;
    constexpr std::size_t mostRows = 300;
    if (parts.size() <= mostRows) {
        for (const auto& [group, begin, end] : parts) {
            items.push_back(
                {group < 0 ? Item::Kind::Operator : Item::Kind::Group, node.subgraph, begin, end, group});
        }
        return items;
    }
    std::size_t size = 100;
    while (parts.size() / size > mostRows) {
        size *= 10;
    }
    for (std::size_t first = 0; first < parts.size(); first += size) {
        const int end = parts[std::min(first + size, parts.size()) - 1].end;
        items.push_back({Item::Kind::Range, node.subgraph, parts[first].begin, end, node.group});
    }
    return items;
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
        const int at = contents_[node->subgraph].groups->places[model_.indexOf(object.op)];
        node = &*std::ranges::find_if(childrenOf(*node), [at](const Item& child) { return at < child.end; });
    }
    return createIndex(node->row, 0, node);
}

QModelIndex OutlineModel::indexOfGroup(std::span<const Object> objects) const {
    QModelIndex index =
        objects.size() > 1 && objects.front().op.valid() ? indexOf(objects.front()) : QModelIndex();
    const int subgraph = nodeAt(index).subgraph;
    const int group =
        index.isValid() ? scene::groupOf(model_, subgraph, *contents_[subgraph].groups, objects) : -1;
    while (index.isValid() && (nodeAt(index).kind != Item::Kind::Group || nodeAt(index).group != group)) {
        index = index.parent();
    }
    return index;
}

int OutlineModel::operatorIndexOf(const Item& node) const {
    return contents_[node.subgraph].groups->order[node.begin];
}

std::vector<OpId> OutlineModel::operatorsOf(const Item& node) const {
    const IdList<OpId> all = model_.operators(node.subgraph);
    std::vector<OpId> operators;
    for (int place = node.begin; place < node.end; ++place) {
        operators.push_back(all[contents_[node.subgraph].groups->order[place]]);
    }
    return operators;
}

Object OutlineModel::objectOf(const Item& node) const {
    if (node.kind == Item::Kind::Subgraph) {
        return Object::ofSubgraph(node.subgraph);
    }
    return node.kind == Item::Kind::Tensor
               ? Object::of(node.tensor)
               : Object::of(model_.operators(node.subgraph)[operatorIndexOf(node)]);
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
        for (const OpId id : operatorsOf(node)) {
            objects.push_back(Object::of(id));
        }
    }
    std::ranges::reverse(objects);
    return objects;
}

QString OutlineModel::keyOf(const QModelIndex& index) const {
    const Item& node = nodeAt(index);
    const QString group =
        node.group < 0 ? QString() : wholeText(contents_[node.subgraph].groups->all[node.group].key);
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
    case Item::Kind::Group: return displayText(contents_[node.subgraph].groups->all[node.group].title);
    case Item::Kind::Range: return QString("op:%1 – %2").arg(node.begin).arg(node.end - 1);
    case Item::Kind::Subgraph: return subgraphTitle(model_, node.subgraph);
    default: break;
    }
    const Object object = objectOf(node);
    const std::string name = object.op.valid() ? contents_[node.subgraph].scopes->layerName(model_, object.op)
                                               : std::string(scene::publicName(model_, object.tensor));
    return name.empty() ? objectTitle(model_, object) : displayText(name);
}

QString OutlineModel::detailOf(const Item& node) const {
    if (node.kind == Item::Kind::Tensor) {
        return objectDetail(model_, objectOf(node));
    }
    const QString type = node.kind == Item::Kind::Operator
                             ? displayText(scene::operatorTitle(model_, objectOf(node).op))
                             : QString();
    return type.isEmpty() || type == titleOf(node) ? QString() : type;
}

QIcon OutlineModel::iconOf(const Item& node) const {
    switch (node.kind) {
    case Item::Kind::Inputs: return theme::icon("input", Color::MutedText);
    case Item::Kind::Outputs: return theme::icon("output", Color::MutedText);
    case Item::Kind::Range: return theme::icon("list", Color::MutedText);
    case Item::Kind::Tensor: return theme::icon("tensor", Color::MutedText);
    case Item::Kind::Subgraph: return objectIcon(model_, objectOf(node));
    default: break;
    }
    QIcon& icon = icons_[&node];
    if (icon.isNull()) {
        const std::vector<OpId> operators = operatorsOf(node);
        icon = swatchIcon(colorOf_ ? colorOf_(operators)
                                   : theme::familyColor(nameOf(scene::familyOf(model_, operators))),
                          node.kind == Item::Kind::Group);
    }
    return icon;
}

QVariant OutlineModel::data(const QModelIndex& index, int role) const {
    if (!index.isValid()) {
        return {};
    }
    const Item& node = nodeAt(index);
    if (role == Qt::ToolTipRole) {
        QStringList lines{titleOf(node), detailOf(node)};
        if (node.isObject()) {
            lines << objectTitle(model_, objectOf(node)) << objectDetail(model_, objectOf(node));
        } else if (node.end > 0) {
            lines << displayText(counted(node.end - node.begin, "operator"));
        }
        lines.removeAll(QString());
        lines.removeDuplicates();
        return plainToolTip(lines.join('\n'));
    }
    if (index.column() == 0 && role == NameDelegate::detailRole) {
        return detailOf(node);
    }
    if (index.column() == 0) {
        return role == Qt::DisplayRole      ? titleOf(node)
               : role == Qt::DecorationRole ? QVariant(iconOf(node))
                                            : QVariant();
    }
    switch (role) {
    case Qt::DisplayRole:
        return node.kind == Item::Kind::Operator ? QString::number(operatorIndexOf(node)) : QString();
    case Qt::ForegroundRole: return theme::color(Color::MutedText);
    case Qt::FontRole: return theme::font(Font::Small);
    case Qt::TextAlignmentRole: return static_cast<int>(Qt::AlignRight | Qt::AlignVCenter);
    default: return {};
    }
}

} // namespace circlet
