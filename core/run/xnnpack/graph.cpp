#include "core/run/xnnpack/graph.h"

#include <algorithm>

namespace circlet::run {
namespace {

constexpr std::uint32_t mostExternals = 3;
/// Unlike XNN_INVALID_VALUE_ID, it does not stand for an omitted input.
constexpr std::uint32_t refusedId = XNN_INVALID_VALUE_ID - 1;

xnn_datatype quantizedType(TensorType type) {
    return type == TensorType::INT8    ? xnn_datatype_qint8
           : type == TensorType::UINT8 ? xnn_datatype_quint8
                                       : xnn_datatype_qint32;
}

} // namespace

XnnpackRuntime::XnnpackRuntime(xnn_runtime_t runtime, std::vector<const Value*> values)
    : values_(std::move(values)) {
    runtime_.reset(runtime);
}

bool XnnpackRuntime::run() {
    if (!std::ranges::equal(places_, values_, std::equal_to<const void*>(), &xnn_external_value::data,
                            &Value::bytes)) {
        places_.clear();
        for (const Value* value : values_) {
            places_.push_back({static_cast<std::uint32_t>(places_.size()), value->bytes()});
        }
        if (xnn_setup_runtime(runtime_.get(), places_.size(), places_.data()) != xnn_status_success) {
            places_.clear();
            return false;
        }
    }
    return xnn_invoke_runtime(runtime_.get()) == xnn_status_success;
}

XnnpackGraph::XnnpackGraph() {
    static const bool available = xnn_initialize(nullptr) == xnn_status_success;
    xnn_subgraph_t graph = nullptr;
    if (available && xnn_create_subgraph(mostExternals, 0, &graph) == xnn_status_success) {
        graph_.reset(graph);
    }
}

std::uint32_t XnnpackGraph::input(const Value& value, const Shape& shape) {
    return addExternal(value, shape, XNN_VALUE_FLAG_EXTERNAL_INPUT);
}

std::uint32_t XnnpackGraph::output(const Value& value, const Shape& shape) {
    return addExternal(value, shape, XNN_VALUE_FLAG_EXTERNAL_OUTPUT);
}

std::uint32_t XnnpackGraph::constant(const Value& value, const Shape& shape) {
    return add(value, shape, value.bytes(), XNN_INVALID_VALUE_ID, 0);
}

std::uint32_t XnnpackGraph::constant(const Value& value, const Shape& shape, std::vector<float> scales,
                                     std::size_t axis) {
    const std::vector<std::size_t> sizes(shape.begin(), shape.end());
    std::uint32_t id = refusedId;
    xnn_define_channelwise_quantized_tensor_value(
        get(), value.type() == TensorType::INT8 ? xnn_datatype_qcint8 : xnn_datatype_qcint32,
        scales_.emplace_back(std::move(scales)).data(), sizes.size(), axis, sizes.data(), value.bytes(),
        XNN_INVALID_VALUE_ID, 0, &id);
    return id;
}

std::uint32_t XnnpackGraph::addExternal(const Value& value, const Shape& shape, std::uint32_t flags) {
    externals_.push_back(&value);
    return add(value, shape, nullptr, static_cast<std::uint32_t>(externals_.size() - 1), flags);
}

std::uint32_t XnnpackGraph::add(const Value& value, const Shape& shape, const void* data,
                                std::uint32_t externalId, std::uint32_t flags) {
    const std::vector<std::size_t> sizes(shape.begin(), shape.end());
    std::uint32_t id = refusedId;
    if (value.type() == TensorType::FLOAT32) {
        xnn_define_tensor_value(get(), xnn_datatype_fp32, sizes.size(), sizes.data(), data, externalId, flags,
                                &id);
    } else {
        // A bias is in units of the products, whatever scale it declares.
        const bool isBias = value.type() == TensorType::INT32;
        xnn_define_quantized_tensor_value(
            get(), quantizedType(value.type()), isBias ? 0 : static_cast<std::int32_t>(value.zeroPoint()),
            isBias ? 1 : value.scale(), sizes.size(), sizes.data(), data, externalId, flags, &id);
    }
    return id;
}

XnnpackRuntime XnnpackGraph::finish(pthreadpool_t pool) const {
    xnn_runtime_t runtime = nullptr;
    return xnn_create_runtime_v2(get(), pool, 0, &runtime) == xnn_status_success
               ? XnnpackRuntime(runtime, externals_)
               : XnnpackRuntime();
}

} // namespace circlet::run
