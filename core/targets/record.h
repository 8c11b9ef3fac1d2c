// A target is one record, which answers "do you take this, and why not".
#pragma once

#include "core/targets/limit.h"

#include <unordered_map>

namespace circlet {

/// A value: to start from another target, copy its record.
struct TargetRecord {
    /// As on the command line.
    std::string name;
    /// In messages: "TFLite". Left empty, it is the name.
    std::string label;
    /// One line, for a tool tip.
    std::string description;
    /// It reads files with ONE's importer, so all that stops the importer is an error too.
    bool usesImporter = false;
    /// If not, the pass widen-float16 stores them as FLOAT32.
    bool takesFloat16Weights = false;
    /// It quantises the model, so a lowering keeps the ranges of values narrow.
    bool quantizes = false;
    /// The metadata entry whose offsets it gives to tensors unchecked.
    std::string_view followedPlan;
    /// What the device has, in bytes.
    std::optional<std::int64_t> ram;
    std::optional<std::int64_t> flash;
    TypeSet types = TypeSet::any();
    /// The operators that it has, each with its limits. CUSTOM stands for all custom operators.
    std::unordered_map<Opcode, std::vector<targets::Limit>> operators;
    std::vector<std::function<void(const Model&, TensorId, verifier::Problems&)>> tensorLimits;
    std::vector<std::function<void(const Model&, verifier::Problems&)>> modelLimits;
    /// On all tensors together. They may read only the tensors and who uses them, and what they find must
    /// name one, since an edit that leaves all tensors alone is not checked against them.
    std::vector<std::function<void(const Model&, verifier::Problems&)>> tensorListLimits;
    /// The record that `NAME:TEXT` stands for, such as "tflite:2.14"; nothing if the text names none.
    std::function<std::optional<TargetRecord>(std::string_view text)> variant;
    /// Operators that it loads but has no kernel for, each with advice. A profile can give it these.
    std::unordered_map<Opcode, std::string> withheld;
    /// The file of a device profile; empty for other targets.
    std::string path;
    /// Set by `addTarget`.
    Target handle = Target::None;

    /// It has these operators, and these limits on them besides any that it had.
    void takes(std::initializer_list<Opcode> opcodes, targets::Limits limits = {});
    /// Adds these limits to each operator that it has so far.
    void limitEach(targets::Limits limits);
    /// It has every operator that the format can hold.
    void takesAllOf(Format format);
    void lacks(std::initializer_list<Opcode> opcodes);

    bool has(Opcode opcode) const { return operators.contains(opcode) && !withheld.contains(opcode); }
    // These four add what the target has against the object. What stops the importer is left to its model.
    void check(const Model& model, std::vector<Diagnostic>& into) const;
    void checkTensorList(const Model& model, std::vector<Diagnostic>& into) const;
    void check(const Model& model, TensorId id, std::vector<Diagnostic>& into) const;
    void check(const Model& model, OpId id, std::vector<Diagnostic>& into) const;
    /// What it would have against `proposed`, of the kind `definition`, in the place of an operator.
    std::vector<Diagnostic> objections(const Model& model, OpId id, const OperatorDefinition& definition,
                                       const Operator& proposed) const;
};

/// Records never change, and live as long as the program. These two are fit for any thread.
const TargetRecord& recordOf(Target target);
/// The record takes over the name of one that was added before, whose handle keeps its meaning. Throws on
/// the name of a built-in target, and when the handles run out.
Target addTarget(TargetRecord record);

} // namespace circlet
