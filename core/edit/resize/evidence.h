// Sorts all the dimensions of a model into classes of those that are the same, so that an operator can ask
// what those after it need.
#pragma once

#include "core/ops/resize/site.h"

#include <unordered_map>

namespace circlet::resize {

class Evidence {
public:
    /// Holds on to the model.
    explicit Evidence(const Model& model);

    Outlook outlook(Axis axis) const;
    void hint(Axis axis, Hint hint);
    /// The axis has changed. The first of a class to do so speaks for it.
    void record(Axis axis, const Factor& size);

private:
    /// Union and find.
    class Classes {
    public:
        void reset(std::size_t count);
        std::size_t find(std::size_t member) const;
        void join(std::size_t a, std::size_t b);

    private:
        mutable std::vector<std::size_t> parents_;
    };

    std::optional<std::size_t> numberOf(Axis axis) const;
    void add(const Link& link, std::vector<std::pair<Axis, Hint>>& hints);

    const Model& model_;
    /// By tensor: the number of its first axis.
    std::vector<std::size_t> firsts_;
    Classes firm_;
    Classes loose_;
    // By the number that stands for a class.
    std::vector<std::uint8_t> hints_;
    std::unordered_map<std::size_t, Factor> same_;
    std::unordered_map<std::size_t, Factor> met_;
};

/// The inputs of a calling operator that the subgraph takes: the last, since IF has its condition in front.
std::span<const TensorId> argumentsFor(const Operator& op, const Subgraph& callee);

} // namespace circlet::resize
