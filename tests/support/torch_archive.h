// Writes small `torch.export` archives, right or wrong, without PyTorch.
#pragma once

#include "core/formats/zip.h"
#include "core/model/shape.h"

#include <map>

namespace circlet::test {

class TorchArchive {
public:
    /// PyTorch's codes.
    enum Dtype : std::uint8_t { Int32 = 4, Float16 = 6, Float32 = 7, Complex64 = 10 };
    /// The name of a parameter, and its argument as JSON.
    using Arguments = std::vector<std::pair<std::string, std::string>>;
    using Entries = std::map<std::string, Bytes>;

    static constexpr const char* programEntry = "net/models/model.json";
    static constexpr const char* weightListEntry = "net/data/weights/model_weights_config.json";

    static std::string tensor(const std::string& name);
    static std::string tensors(const std::vector<std::string>& names);
    static std::string integer(std::int64_t number);
    static std::string integers(const Shape& numbers);
    static std::string real(double number);
    static std::string text(const std::string& word);

    /// A dynamic dimension is 2 at export.
    TorchArchive& input(const std::string& name, const Shape& dims, Dtype dtype = Float32);
    TorchArchive& weight(const std::string& name, const Shape& dims, Bytes data, Dtype dtype = Float32);
    /// `target` is such as "aten.relu.default". Node N stands on line N + 1 of net.py, in the module
    /// `blockN`.
    TorchArchive& node(const std::string& target, const Arguments& arguments, const std::string& result,
                       const Shape& dims, Dtype dtype = Float32);

    /// The last node's result is the output.
    Entries entries() const;
    std::string save(const std::string& path) const { return save(entries(), path); }

    /// Returns the path. It is inline so that only its callers need `core/formats`.
    static std::string save(const Entries& entries, const std::string& path) {
        ZipWriter zip;
        for (const auto& entry : entries) {
            zip.add(entry.first, {entry.second});
        }
        zip.write(path);
        return path;
    }

private:
    std::vector<std::string> inputs_;
    std::vector<std::string> specs_;
    std::vector<std::string> nodes_;
    std::vector<std::string> metas_;
    std::vector<std::string> weightList_;
    std::string output_;
    Entries storages_;
};

} // namespace circlet::test
