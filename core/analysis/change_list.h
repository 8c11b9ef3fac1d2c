// The parts of a diff: how two tensors, two operators or two references differ, and why.
#pragma once

#include "core/analysis/diff.h"

#include <functional>

namespace circlet::analysis {

inline TensorId elementOrNone(const std::vector<TensorId>& ids, std::size_t index) {
    return index < ids.size() ? ids[index] : TensorId();
}
/// The tensor's name in quotes, "none" or "missing tensor 9".
std::string referenceText(const Model& model, TensorId id);
/// The offset and size of a buffer where they locate no data, or "none".
std::string strayRangeText(const Buffer& buffer);

class ChangeList {
public:
    ChangeList(const Model& a, const Model& b, const ModelMatch& match, std::vector<FieldChange>& changes)
        : a_(a), b_(b), match_(match), changes_(changes) {}

    /// Adds nothing if the texts are equal.
    void add(FieldChange::Kind kind, std::string field, std::string before, std::string after);
    /// For values that differ, though their texts may not show it.
    void addDiffering(FieldChange::Kind kind, std::string field, std::string before, std::string after);
    /// For bytes that mean nothing to us.
    void addBytes(FieldChange::Kind kind, std::string field, const Bytes& before, const Bytes& after);
    /// Says which tensors the last change is about.
    void lastIsAbout(TensorId inA, TensorId inB);

    /// Every field and the data. They are named after `role`: "filter shape".
    void addTensor(const std::string& role, TensorId inA, TensorId inB);
    /// Where an operator or a subgraph names a tensor: a constant's fields, or else whether it is the same.
    void addReference(const std::string& role, TensorId inA, TensorId inB);
    /// The same for tensors that it answers for, such as an operator's outputs.
    void addOwned(const std::vector<TensorId>& ofA, const std::vector<TensorId>& ofB,
                  const std::function<std::string(std::size_t)>& roleOf);

    /// For two codes of one operator.
    void addCode(const OperatorCode& before, const OperatorCode& after);
    /// Every field of an operator but its code and its tensors.
    void addOptions(const Operator& before, const Operator& after);

private:
    void addForm(const std::string& role, const Tensor& before, const Tensor& after);
    void addQuantization(const std::string& role, const Tensor& before, const Tensor& after);
    void addData(const std::string& role, TensorId inA, TensorId inB);
    void addOptions(const std::string& role, const Options& before, const Options& after);
    void addCustomOptions(const Operator& before, const Operator& after);

    const Model& a_;
    const Model& b_;
    const ModelMatch& match_;
    std::vector<FieldChange>& changes_;
};

/// What differs outside the operators.
std::vector<FieldChange> modelChanges(const Model& a, const Model& b, const ModelMatch& match);
/// Tells the edits from what merely follows from them: fills in the `cause` of the diff's entries.
void findCauses(const Model& a, const Model& b, ModelDiff& diff);

} // namespace circlet::analysis
