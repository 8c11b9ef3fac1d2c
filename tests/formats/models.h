#pragma once

#include "core/formats/model_file.h"
#include "core/model/editor.h"

namespace circlet::test {

/// x, ABS, NEG, then ADD with a constant of `weights` floats. Its tensors are x, a, n, c and y.
Model chainModel(std::int64_t weights = 4);
/// Makes no sense, but has something in every table and field of the format, and every options table.
Model everyFieldModel(Format format);

Model renamedTensor(const Model& model, std::size_t index, const std::string& name);
/// Without an operator of the first subgraph, whose readers read its input instead.
Model bypassed(const Model& model, std::size_t index);
Model withMetadata(const Model& model, const std::string& name, const Bytes& content);
Model reopened(const Model& model, const SaveOptions& options = {});
/// Empty if the models are equal.
std::string difference(const Model& a, const Model& b);
std::string textOf(const Bytes& bytes);
Bytes bytesOf(std::string_view text);

} // namespace circlet::test
