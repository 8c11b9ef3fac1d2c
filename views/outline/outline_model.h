#pragma once

#include "core/model/object.h"
#include "core/scene/groups.h"
#include "core/scene/scopes.h"

#include <QAbstractItemModel>
#include <QIcon>

#include <functional>

namespace circlet {

/// A model as a tree: subgraphs, and in each its inputs, groups, operators and outputs. A branch is worked
/// out when it is first opened, and a long one is cut into ranges.
class OutlineModel : public QAbstractItemModel {
    Q_OBJECT

public:
    struct Contents {
        std::shared_ptr<const scene::Groups> groups;
        std::shared_ptr<const scene::ScopeTree> scopes;
    };
    using ColorOf = std::function<QColor(std::span<const OpId> operators)>;

    explicit OutlineModel(QObject* parent = nullptr);
    ~OutlineModel() override;

    /// `contents` has an entry for each subgraph.
    void setContent(const Model& model, std::vector<Contents> contents);
    const Model& model() const { return model_; }
    // After these three, views must be repainted.
    /// For a model with the same structure and names.
    void setModel(const Model& model) { model_ = model; }
    /// Of operators and groups. Without a function, they have their families' colours.
    void setColors(ColorOf colorOf);
    /// For a new theme.
    void forgetColors() { icons_.clear(); }

    /// Invalid for what the tree does not list.
    QModelIndex indexOf(const Object& object) const;
    /// Of the group whose operators are just these; invalid if there is none.
    QModelIndex indexOfGroup(std::span<const Object> objects) const;
    /// A group or range stands for its operators, with the first one last.
    std::vector<Object> objectsAt(const QModelIndex& index) const;
    /// Names a branch in a way that outlasts edits.
    QString keyOf(const QModelIndex& index) const;

    QModelIndex index(int row, int column, const QModelIndex& parent) const override;
    QModelIndex parent(const QModelIndex& index) const override;
    int rowCount(const QModelIndex& parent) const override;
    int columnCount(const QModelIndex& /*parent*/) const override { return 2; }
    bool hasChildren(const QModelIndex& parent) const override;
    QVariant data(const QModelIndex& index, int role) const override;

private:
    struct Item;

    Item& nodeAt(const QModelIndex& index) const;
    std::vector<Item>& childrenOf(Item& node) const;
    std::vector<Item> makeChildren(const Item& node) const;
    std::vector<Item> operatorsAndGroups(const Item& node) const;
    std::vector<OpId> operatorsOf(const Item& node) const;
    int operatorIndexOf(const Item& node) const;
    Object objectOf(const Item& node) const;
    QString titleOf(const Item& node) const;
    QString detailOf(const Item& node) const;
    QIcon iconOf(const Item& node) const;

    Model model_;
    std::vector<Contents> contents_;
    ColorOf colorOf_;
    /// By item: a group may have many operators to look at.
    mutable QHash<const Item*, QIcon> icons_;
    std::unique_ptr<Item> root_;
};

} // namespace circlet
