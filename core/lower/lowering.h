// What the front ends (`torch/`, `onnx/`) take and give.
#pragma once

#include "core/base/progress.h"
#include "core/lower/choices.h"
#include "core/model/array.h"
#include "core/model/model.h"

#include <map>

namespace circlet {

struct LoweringOptions {
    /// Inputs of the source, by name, that become constants with these values.
    std::map<std::string, Array> boundInputs;
    /// Whether to fill `LoweringReport::sourceGraph`, which only a picture needs.
    bool keepSourceGraph = false;
    Progress progress;
    LoweringChoices choices;
};

/// The source nodes of one kind that could not be lowered, for one reason.
struct UnsupportedOperator {
    /// Such as "aten.sort.default".
    std::string kind;
    /// Such as "it has no lowering", or which argument is refused.
    std::string reason;
    std::vector<Shared<Origin>> nodes;
};

/// What a lowering has to say besides the model.
struct LoweringReport {
    /// Such as "PyTorch 2.10.0" or "ONNX opset 17".
    std::string sourceFormat;
    /// The content of the source's file, where `openModel` did the lowering.
    Bytes sourceFile;
    /// Where the model knowingly differs from its source: widened floats, approximations.
    std::vector<std::string> notes;
    /// In the order of their first nodes.
    std::vector<UnsupportedOperator> unsupported;
    /// One CUSTOM operator for each source node, with the origin that its Circle operators carry.
    Model sourceGraph;
    /// Those that the source holds, if it has several.
    std::vector<std::string> programs;
    /// The source's file and what was chosen, where `openModel` did the lowering.
    std::string path;
    LoweringChoices choices;

    bool complete() const { return unsupported.empty(); }
};

struct Lowered {
    /// It holds placeholders unless the report is complete.
    Model model;
    LoweringReport report;
};

/// A node that could not be lowered is a CUSTOM operator whose code is this and the node's kind.
inline constexpr std::string_view placeholderPrefix = "Unsupported:";
bool isPlaceholder(const Model& model, OpId id);

/// The operators of `to` that share a source node with these operators of `from`, in file order. Either
/// model may be the source graph.
std::vector<OpId> counterparts(const Model& from, const std::vector<OpId>& operators, const Model& to);
/// The operators that come from any of these source nodes, in file order.
std::vector<OpId> operatorsFrom(const Model& model, const std::vector<Shared<Origin>>& nodes);

/// "aten.sort.default (2 nodes): it has no lowering"
std::string summarize(const UnsupportedOperator& unsupported);
/// "nets.py:31  y = x.sort()", or the node's module and name where the source has no line.
std::string placeOf(const Origin& origin);
/// Throws an `Error` that lists every unsupported operator, unless there is none.
void requireComplete(const LoweringReport& report, std::string_view path);

} // namespace circlet
