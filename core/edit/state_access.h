// Which variables, hash tables and variable tensors an operator reads and writes.
#pragma once

#include "core/model/model.h"

#include <map>
#include <set>

namespace circlet {

/// Each piece of state goes by the words that a message uses for it: `the variable "count"`.
struct StateAccess {
    std::set<std::string> read;
    std::set<std::string> written;

    bool writesAnyOf(const std::set<std::string>& state) const;
};

/// It stands for a variable or a table, and has no values that a caller could pass in or read.
bool isHandle(const Model& model, TensorId id);

/// Variables and tables go by a name or a number, so such namesakes would become one in a joined model.
bool haveNamesakeState(const Model& first, const Model& second);

/// Follows handles back to their source and calls into their subgraphs. Where it cannot tell which of several
/// handles is meant, it names them all.
class StateFinder {
public:
    explicit StateFinder(const Model& model) : model_(model) {}

    StateAccess of(OpId id);

private:
    const StateAccess& ofSubgraph(int subgraph);
    std::set<std::string> behindHandles(std::vector<TensorId> handles) const;

    const Model& model_;
    std::map<int, StateAccess> subgraphs_;
    int depth_ = 0;
};

} // namespace circlet
