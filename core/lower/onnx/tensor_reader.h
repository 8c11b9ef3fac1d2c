#pragma once

#include "core/base/input_file.h"
#include "core/lower/onnx/program.h"

#include <map>

namespace circlet::lower::onnx {

/// An ONNX file in memory but for its large weights, and the tensors that it holds or points at. Failures are
/// `FileError`s.
class TensorReader {
public:
    explicit TensorReader(const std::string& path);

    std::string_view content() const { return {content_.get(), file_->size()}; }
    /// `message` is a TensorProto within `content`.
    Constant read(std::string_view message);

private:
    Bytes keep(std::string_view raw) const;
    Bytes external(const std::map<std::string_view, std::string_view>& entries, std::uint64_t size);

    std::shared_ptr<const InputFile> file_;
    std::shared_ptr<const char> content_;
    std::map<std::string, std::shared_ptr<const InputFile>, std::less<>> externalFiles_;
};

} // namespace circlet::lower::onnx
