// Describes how two tensors or two options tables differ.
#pragma once

#include "core/analysis/diff.h"

namespace circlet::analysis {

class ChangeList {
public:
    ChangeList(const Model& a, const Model& b, std::vector<FieldChange>& changes)
        : a_(a), b_(b), changes_(changes) {}

    /// Adds nothing if the texts are equal.
    void add(FieldChange::Kind kind, std::string field, std::string before, std::string after);
    /// Name, type, shape, quantisation and data. The fields are named after `role`: "filter shape".
    void addTensor(const std::string& role, TensorId inA, TensorId inB);
    void addOptions(const Options& before, const Options& after);
    /// For bytes that mean nothing to us.
    void addBytes(FieldChange::Kind kind, std::string field, const Bytes& before, const Bytes& after);

private:
    void addQuantization(const std::string& role, const Tensor& before, const Tensor& after);
    void addData(const std::string& role, TensorId inA, TensorId inB);

    const Model& a_;
    const Model& b_;
    std::vector<FieldChange>& changes_;
};

} // namespace circlet::analysis
