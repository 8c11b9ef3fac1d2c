// XNNPACK's operator functions change from release to release, and its graph functions stay. So each of our
// operators becomes a graph of one node.
#pragma once

#include "core/run/engine/kernel.h"

#include <xnnpack.h>

#include <deque>

// What replaces these functions in Debian 13 is not in Debian 12.
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace circlet::run {

/// A graph with its weights packed, for one pool of threads or for the calling thread.
class XnnpackRuntime {
public:
    XnnpackRuntime() = default;
    /// `values` are the inputs and the output by their ids, and must outlive it.
    XnnpackRuntime(xnn_runtime_t runtime, std::vector<const Value*> values);

    explicit operator bool() const { return runtime_ != nullptr; }
    /// On the values, wherever their bytes now lie.
    bool run();

private:
    std::unique_ptr<xnn_runtime, decltype(&xnn_delete_runtime)> runtime_{nullptr, xnn_delete_runtime};
    std::vector<const Value*> values_;
    /// Empty until it is set up.
    std::vector<xnn_external_value> places_;
};

/// The functions that add a tensor return its id. For one that XNNPACK refuses, that is an id which no node
/// takes.
class XnnpackGraph {
public:
    XnnpackGraph();

    /// Null if XNNPACK cannot run on this machine.
    xnn_subgraph_t get() const { return graph_.get(); }
    // These three see the value as if it had the shape.
    std::uint32_t input(const Value& value, const Shape& shape);
    std::uint32_t output(const Value& value, const Shape& shape);
    std::uint32_t constant(const Value& value, const Shape& shape);
    /// With a scale for each index along `axis`.
    std::uint32_t constant(const Value& value, const Shape& shape, std::vector<float> scales,
                           std::size_t axis);
    /// For a constant that is made only to be packed.
    const Value& keep(Value value) { return kept_.emplace_back(std::move(value)); }

    /// False if XNNPACK refuses the node.
    XnnpackRuntime finish(pthreadpool_t pool) const;

private:
    std::uint32_t addExternal(const Value& value, const Shape& shape, std::uint32_t flags);
    std::uint32_t add(const Value& value, const Shape& shape, const void* data, std::uint32_t externalId,
                      std::uint32_t flags);

    std::unique_ptr<xnn_subgraph, decltype(&xnn_delete_subgraph)> graph_{nullptr, xnn_delete_subgraph};
    std::vector<const Value*> externals_;
    std::deque<Value> kept_;
    std::deque<std::vector<float>> scales_;
};

} // namespace circlet::run
