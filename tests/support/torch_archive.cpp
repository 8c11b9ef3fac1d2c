#include "tests/support/torch_archive.h"

#include "core/base/text.h"

#include <fmt/format.h>

namespace circlet::test {
namespace {

std::string tensorMeta(const Shape& dims, int dtype) {
    std::vector<std::string> sizes;
    std::vector<std::string> strides;
    std::int64_t stride = 1;
    for (auto dim = dims.rbegin(); dim != dims.rend(); ++dim) {
        const std::string symbol =
            R"j({"as_expr": {"expr_str": "Symbol('s0', integer=True)", "hint": {"as_int": 2}}})j";
        sizes.insert(sizes.begin(), *dim == dynamicDim ? symbol : TorchArchive::integer(*dim));
        strides.insert(strides.begin(), TorchArchive::integer(stride));
        stride *= *dim == dynamicDim ? 2 : *dim;
    }
    return fmt::format(
        R"({{"dtype": {}, "sizes": [{}], "strides": [{}], "storage_offset": {{"as_int": 0}}}})", dtype,
        joined(sizes, ", "), joined(strides, ", "));
}

} // namespace

std::string TorchArchive::tensor(const std::string& name) {
    return fmt::format(R"({{"as_tensor": {{"name": "{}"}}}})", name);
}

std::string TorchArchive::tensors(const std::vector<std::string>& names) {
    return R"({"as_tensors": [{"name": ")" + joined(names, R"("}, {"name": ")") + "\"}]}";
}

std::string TorchArchive::integer(std::int64_t number) {
    return fmt::format(R"({{"as_int": {}}})", number);
}

std::string TorchArchive::integers(const Shape& numbers) {
    return fmt::format(R"({{"as_ints": {}}})", formatList(numbers));
}

std::string TorchArchive::real(double number) {
    return fmt::format(R"({{"as_float": {}}})", number);
}

std::string TorchArchive::text(const std::string& word) {
    return fmt::format(R"({{"as_string": "{}"}})", word);
}

TorchArchive& TorchArchive::input(const std::string& name, const Shape& dims, Dtype dtype) {
    inputs_.push_back(tensor(name));
    specs_.push_back(fmt::format(R"({{"user_input": {{"arg": {}}}}})", tensor(name)));
    metas_.push_back(fmt::format(R"("{}": {})", name, tensorMeta(dims, dtype)));
    return *this;
}

TorchArchive& TorchArchive::weight(const std::string& name, const Shape& dims, Bytes data, Dtype dtype) {
    input(name, dims, dtype);
    specs_.back() = fmt::format(R"({{"parameter": {{"parameter_name": "{}"}}}})", name);
    weightList_.push_back(
        fmt::format(R"("{0}": {{"path_name": "{0}", "tensor_meta": {1}}})", name, tensorMeta(dims, dtype)));
    storages_["net/data/weights/" + name] = std::move(data);
    return *this;
}

TorchArchive& TorchArchive::node(const std::string& target, const Arguments& arguments,
                                 const std::string& result, const Shape& dims, Dtype dtype) {
    std::vector<std::string> inputs;
    for (const auto& [name, argument] : arguments) {
        inputs.push_back(fmt::format(R"({{"name": "{}", "arg": {}}})", name, argument));
    }
    const std::string metadata = fmt::format(
        R"("nn_module_stack": "L,,Net;key,block{},Block", "stack_trace": "File \"net.py\", line {}, in forward\n  {} = step")",
        nodes_.size(), nodes_.size() + 1, result);
    nodes_.push_back(
        fmt::format(R"({{"target": "torch.ops.{}", "inputs": [{}], "outputs": [{}], "metadata": {{{}}}}})",
                    target, joined(inputs, ", "), tensor(result), metadata));
    metas_.push_back(fmt::format(R"("{}": {})", result, tensorMeta(dims, dtype)));
    output_ = tensor(result);
    return *this;
}

TorchArchive::Entries TorchArchive::entries() const {
    const std::string graph =
        fmt::format(R"("inputs": [{}], "outputs": [{}], "nodes": [{}], "tensor_values": {{{}}})",
                    joined(inputs_, ", "), output_, joined(nodes_, ", "), joined(metas_, ", "));
    const std::string signature = fmt::format(
        R"("input_specs": [{}], "output_specs": [{{"user_output": {{}}}}])", joined(specs_, ", "));
    const std::string program = fmt::format(
        R"({{"graph_module": {{"graph": {{{}}}, "signature": {{{}}}}}, "schema_version": {{"major": 8}}, "torch_version": "2.10.0"}})",
        graph, signature);
    Entries all = storages_;
    all["net/archive_format"] = Bytes::copyOf(asBytes("pt2"));
    all[programEntry] = Bytes::copyOf(asBytes(program));
    all[weightListEntry] = Bytes::copyOf(asBytes(R"({"config": {)" + joined(weightList_, ", ") + "}}"));
    return all;
}

} // namespace circlet::test
