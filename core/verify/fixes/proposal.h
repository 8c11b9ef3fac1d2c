// What the fixes for one diagnostic are written with.
#pragma once

#include "core/edit/legalize/calls.h"
#include "core/findings/topology.h"
#include "core/ops/codes.h"
#include "core/verify/fixes/single_change.h"

#include <map>
#include <unordered_set>

namespace circlet::verifier {

/// The tensors of a subgraph that have a value and no reader, and those that have no value.
struct LooseEnds {
    std::vector<TensorId> unread;
    std::vector<TensorId> unwritten;
};

/// What the fixes for all the diagnostics of one model have in common.
struct SharedFacts {
    const Model& model;
    Target target;
    ChangeSearch search{model};
    /// The tensors whose name does not tell them from another.
    std::unordered_set<TensorId> namesakes;
    /// The operators that are wrong for everybody.
    std::unordered_set<OpId> wrong;
    /// Some stored shape is wrong, or static where it should not be, so none may be baked into a constant.
    bool doubtsShapes = false;
    /// Entries of the model's lists, as `Place::field` names them: the metadata that is damaged, and what
    /// earlier fixes remove.
    std::set<std::string> damaged;
    std::set<std::string> removedEntries;
    /// Why each WHILE that was asked about cannot be unrolled.
    std::map<OpId, std::optional<std::string>> loopObstacles;

    // Worked out at the first call.
    const LooseEnds& looseEnds(int subgraph);
    const Callers& callers();
    std::map<int, LooseEnds> looseEndsBySubgraph;
    std::optional<Callers> knownCallers;

    /// Counts one try of an operator's rule. All searches together get about a tenth of a second.
    bool mayAttempt(const Operator& op) {
        operandsLeft -= std::ssize(op.inputs) + std::ssize(op.outputs) + 1;
        return operandsLeft > 0;
    }
    std::int64_t operandsLeft = 150'000;
};

class Proposal {
public:
    Proposal(SharedFacts& shared, const Diagnostic& diagnostic);

    SharedFacts& shared;
    const Model& model;
    const Target target;
    const Diagnostic& diagnostic;
    const Place& place;
    /// Null where the place names none.
    const Operator* const op;
    const Tensor* const tensor;
    const OperatorDefinition* const definition;

    /// Of the fixes that are added now.
    std::string_view kind;
    /// For the diagnostic: the evidence for its fixes.
    std::vector<std::string> notes;
    /// A change of one option or shape operand would cure it, so no other fix is the only one.
    bool isExplained = false;

    bool is(Opcode opcode) const { return definition != nullptr && definition->opcode == opcode; }
    /// The input that the place names, if it does.
    const Operand* operand() const;
    const Tensor* input(std::size_t slot) const { return model.findTensor(op->input(slot)); }

    // As scripts write them, in a form that earlier lines do not renumber.
    std::string referenceTo(const Object& object) const;
    std::string opName() const;
    std::string tensorName() const;
    std::string inputName() const;
    std::string listOf(const std::vector<TensorId>& tensors) const;

    /// "Safe" means that it cannot change what the model computes, nor how it is called.
    void add(bool safe, std::string title, std::vector<std::string> commands);
    void addSafe(std::string title, std::string command) {
        add(true, std::move(title), {std::move(command)});
    }
    void offer(std::string title, std::string command) { add(false, std::move(title), {std::move(command)}); }
    /// `set op:3.field value`
    void setOption(bool safe, std::string_view field, const FieldValue& value);

    bool hasSafeFix() const { return std::ranges::any_of(fixes_, &Fix::safe); }
    std::vector<Fix> take();

private:
    std::vector<Fix> fixes_;
};

/// One kind of fix. resources/diagnostics.txt says which codes get it.
struct FixRule {
    /// What the place must name.
    enum class Needs : std::uint8_t { Nothing, Tensor, Operator, Input };

    std::string_view kind;
    void (*propose)(Proposal&);
    Needs needs = Needs::Nothing;
    /// It may rewrite any constant of the operator, and not only the one at the place.
    bool readsInputs = false;
    /// Set if the fix is one line, `COMMAND OBJECT ...`, whose command takes a list too. Many such fixes are
    /// applied as one line, with these words at its end.
    std::optional<std::string_view> whenJoined;
};

/// Throws if there is none.
const FixRule& ruleOfKind(std::string_view kind);

/// Whether the option only repeats what the tensors say. Kernels go by the tensors.
bool onlyRepeatsTensors(std::string_view field);

/// `signatures[0].inputs[2]` as `signatures["key"].inputs["alias"]`, if those names are unique.
std::optional<std::string> pathByNames(const ModelInfo& info, std::string_view field);

std::vector<FixRule> wiringFixRules();
std::vector<FixRule> operandFixRules();
std::vector<FixRule> staticFixRules();
std::vector<FixRule> outputFixRules();
std::vector<FixRule> operatorFixRules();
std::vector<FixRule> tensorFixRules();
std::vector<FixRule> legalizingFixRules();
std::vector<FixRule> kernelFixRules();

} // namespace circlet::verifier
