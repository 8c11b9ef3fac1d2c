// Fixes for a broken link. What hung on it is usually still in the file, with nothing attached: an input that
// nobody reads, a result that nobody writes, a subgraph that nobody calls. Each such loose end that makes the
// operator right is offered. That it fits does not prove that it was meant, so none of these is safe.
#include "core/edit/legalize/calls.h"
#include "core/edit/tidy.h"
#include "core/findings/problems.h"
#include "core/model/editor.h"
#include "core/ops/inference.h"
#include "core/verify/fixes/proposal.h"

namespace circlet::verifier {
namespace {

constexpr std::size_t mostOffers = 4;
constexpr std::size_t mostCandidates = 64;

bool isRight(Proposal& proposal, const OperatorDefinition& definition, const Operator& op) {
    return proposal.shared.mayAttempt(op) && check(proposal.model, definition, op).firstError() == nullptr;
}

/// The first few loose ends with which the operator is right, where `put` attaches one.
template <class Put>
std::vector<TensorId> fitting(Proposal& proposal, std::span<const TensorId> ends, const Put& put) {
    std::vector<TensorId> found;
    for (const TensorId id : ends.first(std::min(ends.size(), mostCandidates))) {
        Operator attempt = *proposal.op;
        put(attempt, id);
        if (found.size() < mostOffers && proposal.model.producer(id) != proposal.place.op &&
            isRight(proposal, *proposal.definition, attempt)) {
            found.push_back(id);
        }
    }
    return found;
}

void putAt(std::vector<TensorId>& list, std::size_t slot, TensorId id) {
    list.resize(std::max(list.size(), slot + 1));
    list[slot] = id;
}

void connectInput(Proposal& proposal) {
    const bool isShort = proposal.diagnostic.code == Code::INPUT_COUNT;
    const std::size_t slot = isShort ? proposal.op->inputs.size() : std::size_t(proposal.place.input);
    if ((!isShort && proposal.place.input < 0) || proposal.definition->input(slot) == nullptr) {
        return;
    }
    const auto put = [&](Operator& op, TensorId id) { putAt(op.inputs, slot, id); };
    for (const TensorId id :
         fitting(proposal, proposal.shared.looseEnds(proposal.place.subgraph).unread, put)) {
        proposal.offer(fmt::format("Connect {}, which nothing reads, as {}", labelOf(proposal.model, id),
                                   proposal.definition->inputName(slot)),
                       fmt::format("connect {}.inputs[{}] {}", proposal.opName(), slot,
                                   proposal.referenceTo(Object::of(id))));
        proposal.isExplained = true;
    }
}

void connectOutput(Proposal& proposal) {
    const std::vector<TensorId>& outputs = proposal.op->outputs;
    const auto slot = proposal.diagnostic.code == Code::OUTPUT_COUNT ? outputs.size()
                      : proposal.diagnostic.code == Code::MULTIPLE_PRODUCERS
                          ? std::size_t(std::ranges::find(outputs, proposal.place.tensor) - outputs.begin())
                          : std::size_t(proposal.place.output);
    if (slot > outputs.size()) {
        return;
    }
    const auto put = [&](Operator& op, TensorId id) { putAt(op.outputs, slot, id); };
    for (const TensorId id :
         fitting(proposal, proposal.shared.looseEnds(proposal.place.subgraph).unwritten, put)) {
        std::vector<TensorId> mended = outputs;
        putAt(mended, slot, id);
        proposal.offer(
            fmt::format("Have it write {}, which nothing writes", labelOf(proposal.model, id)),
            fmt::format("set {}.outputs {} keep-shapes", proposal.opName(), proposal.listOf(mended)));
    }
}

void callOtherSubgraph(Proposal& proposal) {
    const Options& options = proposal.op->options;
    const schema::Field* field = options ? options.table()->find(proposal.place.field) : nullptr;
    if (field == nullptr || field->refersTo != schema::Reference::Subgraph || field->isVector) {
        return;
    }
    std::size_t offers = 0;
    for (int subgraph = 1; subgraph < proposal.model.subgraphCount() && offers < mostOffers; ++subgraph) {
        Operator attempt = *proposal.op;
        attempt.options.set(*field, std::int64_t{subgraph});
        if (subgraph != proposal.place.subgraph && !proposal.shared.callers().contains(subgraph) &&
            isRight(proposal, *proposal.definition, attempt)) {
            ++offers;
            proposal.offer(fmt::format("Set {} to {}, which nothing calls", field->name, subgraph),
                           fmt::format("set {}.{} {} keep-shapes", proposal.opName(), field->name, subgraph));
        }
    }
}

/// A called subgraph has lost an output, or has an input too many.
void mendCalledSubgraph(Proposal& proposal) {
    const Model& model = proposal.model;
    const Options& options = proposal.op->options;
    const auto* number =
        options.has(proposal.place.field) ? options.value(proposal.place.field).get<std::int64_t>() : nullptr;
    if (number == nullptr || !model.hasSubgraph(*number)) {
        return;
    }
    const auto called = static_cast<int>(*number);
    const std::vector<TensorId>& unread = proposal.shared.looseEnds(called).unread;
    for (const TensorId id : std::span(unread).first(std::min(unread.size(), mostCandidates))) {
        const bool isInput = model.isInput(id);
        if (!proposal.shared.mayAttempt(*proposal.op)) {
            return;
        }
        Editor editor(model);
        editor.changeSubgraph(called, [&](Subgraph& subgraph) {
            if (isInput) {
                std::erase(subgraph.inputs, id);
            } else {
                subgraph.outputs.push_back(id);
            }
        });
        if (check(editor.model(), *proposal.definition, *proposal.op).firstError() == nullptr) {
            proposal.offer(isInput ? fmt::format("Remove the unread input {}", labelOf(model, id))
                                   : fmt::format("Return {}, which nothing reads", labelOf(model, id)),
                           (isInput ? "unmark-input " : "mark-output ") +
                               proposal.referenceTo(Object::of(id)));
        }
    }
}

void takeUnusedCode(Proposal& proposal) {
    const Model& model = proposal.model;
    std::size_t offers = 0;
    for (const CodeId id : model.codes()) {
        const OperatorDefinition* definition = findDefinition(model.code(id).resolve(model.format()));
        if (proposal.op != nullptr && offers < mostOffers && model.useCount(id) == 0 &&
            definition != nullptr && definition->isChecked() &&
            isRight(proposal, *definition, *proposal.op)) {
            ++offers;
            proposal.offer(fmt::format("Make it {}, a code that no operator has", definition->name),
                           fmt::format("replace {} {} keep-shapes", proposal.opName(), definition->name));
        }
    }
}

/// The input that leads to the tensor, or the output that it leads to, through conversions alone.
TensorId endBehindConversions(const Model& model, TensorId id, bool isInput) {
    constexpr int longestChain = 4;
    for (int step = 0; step <= longestChain && model.contains(id); ++step) {
        if (isInput ? model.isInput(id) : model.isOutput(id)) {
            return id;
        }
        const auto converts = [&](OpId op) {
            const Opcode opcode = op.valid() ? model.opcode(op) : noOpcode;
            return opcode == Opcode::QUANTIZE || opcode == Opcode::DEQUANTIZE || opcode == Opcode::CAST;
        };
        const std::span<const Use> readers = model.consumers(id);
        const auto reader = std::ranges::find_if(readers, converts, &Use::op);
        const OpId next = isInput ? model.producer(id) : reader != readers.end() ? reader->op : OpId();
        id = !converts(next) ? TensorId() : isInput ? model.op(next).input(0) : model.op(next).output();
    }
    return {};
}

void pointSignatureAtEnd(Proposal& proposal) {
    const Model& model = proposal.model;
    const std::string& field = proposal.place.field;
    if (field.find('.') == std::string::npos || !model.hasSubgraph(proposal.place.subgraph)) {
        return;
    }
    const bool isInput = field.find(".inputs") != std::string::npos;
    const auto index = std::size_t(std::stoull(field.substr(field.find('[') + 1)));
    const Signature& signature = model.info().signatures.at(index);
    const Subgraph& subgraph = model.subgraph(proposal.place.subgraph);
    std::vector<TensorId> unnamed = isInput ? subgraph.inputs : subgraph.outputs;
    std::erase_if(unnamed, [&](TensorId id) {
        return !model.contains(id) || std::ranges::count(isInput ? signature.inputs : signature.outputs, id,
                                                         &SignatureEntry::tensor) > 0;
    });
    // Whoever calls by this signature would hand over another type afterwards, so even this one is a choice.
    if (const TensorId end = endBehindConversions(model, proposal.place.tensor, isInput);
        std::ranges::count(unnamed, end) > 0) {
        unnamed = {end};
    }
    for (const TensorId id : std::span(unnamed).first(std::min(unnamed.size(), mostOffers))) {
        proposal.offer(fmt::format("Point it at the {} {}", isInput ? "input" : "output", labelOf(model, id)),
                       fmt::format("set model.{}.tensor {}", pathByNames(model.info(), field).value_or(field),
                                   proposal.referenceTo(Object::of(id))));
    }
}

} // namespace

const LooseEnds& SharedFacts::looseEnds(int subgraph) {
    const auto [entry, isNew] = looseEndsBySubgraph.try_emplace(subgraph);
    if (!isNew || !model.hasSubgraph(subgraph)) {
        return entry->second;
    }
    for (const TensorId id : model.tensors(subgraph)) {
        const bool hasValue = model.producer(id).valid() || model.isInput(id) || model.isConstant(id) ||
                              model.tensor(id).isVariable;
        if (hasValue && !isReadOrOutput(model, id)) {
            entry->second.unread.push_back(id);
        } else if (!hasValue) {
            entry->second.unwritten.push_back(id);
        }
    }
    return entry->second;
}

const Callers& SharedFacts::callers() {
    return knownCallers ? *knownCallers : knownCallers.emplace(callersIn(model));
}

std::vector<FixRule> wiringFixRules() {
    using enum FixRule::Needs;
    return {{"connect-input", connectInput, Operator},      {"connect-output", connectOutput, Operator},
            {"call-subgraph", callOtherSubgraph, Operator}, {"mend-subgraph", mendCalledSubgraph, Operator},
            {"take-unused-code", takeUnusedCode},           {"point-signature", pointSignatureAtEnd}};
}

} // namespace circlet::verifier
