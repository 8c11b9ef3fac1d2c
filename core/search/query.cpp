#include "core/search/query.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/search/term.h"
#include "core/syntax/groups.h"

#include <algorithm>
#include <unordered_set>

namespace circlet {
namespace {

using query::Candidate;
using query::Term;

Candidate candidateOf(const Model& model, OpId id) {
    const Operator& op = model.op(id);
    return {model, Object::of(id), &op, model.findTensor(op.output()), op.output()};
}

Candidate candidateOf(const Model& model, TensorId id) {
    return {model, Object::of(id), nullptr, &model.tensor(id), id};
}

using Alternatives = std::vector<std::vector<Term>>;

class Matcher {
public:
    Matcher(const Alternatives& alternatives, const Model& model)
        : alternatives_(alternatives),
          verdicts_(alternatives.back().empty() ? 0 : alternatives.back().back().number + 1) {
        for (const std::vector<Term>& terms : alternatives_) {
            for (const Term& term : terms) {
                verdicts_[term.number].named = term.namedBySignatures(model);
            }
        }
    }

    /// For a search of the whole model: makes room to remember what is asked more than once.
    void prepare(const Model& model) {
        listed_.resize(model.tensorSlots());
        const std::size_t codeSlots = model.codes().empty() ? 0 : model.codes().back().slot() + 1;
        for (const std::vector<Term>& terms : alternatives_) {
            for (const Term& term : terms) {
                verdicts_[term.number].ofType.resize(term.ofType ? codeSlots : 0);
                verdicts_[term.number].ofName.resize(term.ofName ? model.tensorSlots() : 0);
            }
        }
    }

    bool matches(const Candidate& candidate) {
        const auto holds = [&](const Term& term) { return term.holds(candidate, verdicts_[term.number]); };
        return std::ranges::any_of(alternatives_,
                                   [&](const auto& terms) { return std::ranges::all_of(terms, holds); });
    }

    /// Looks objects up a batch at a time, so that their names are on their way from memory before they are
    /// read. In a large model that wait is most of a search.
    template <class IdType>
    void collect(const Model& model, const IdList<IdType>& ids, std::vector<Object>& found) {
        constexpr std::size_t batchSize = 32;
        std::vector<Candidate> batch;
        for (std::size_t start = 0; start < ids.size(); start += batchSize) {
            batch.clear();
            for (std::size_t i = start; i < std::min(start + batchSize, ids.size()); ++i) {
                if (const Candidate& candidate = batch.emplace_back(candidateOf(model, ids[i]));
                    needsName(candidate)) {
                    __builtin_prefetch(candidate.tensor);
                }
            }
            for (const Candidate& candidate : batch) {
                if (needsName(candidate)) {
                    __builtin_prefetch(candidate.tensor->name.data());
                }
            }
            for (const Candidate& candidate : batch) {
                const bool hasTensor = candidate.tensor != nullptr;
                const bool isListed =
                    hasTensor && candidate.op == nullptr && listed_[candidate.tensorId.slot()];
                if (!isListed && matches(candidate)) {
                    found.push_back(candidate.object);
                    if (hasTensor) {
                        listed_[candidate.tensorId.slot()] = true;
                    }
                }
            }
        }
    }

private:
    bool needsName(const Candidate& candidate) const {
        return candidate.tensor != nullptr &&
               std::ranges::any_of(verdicts_, [&](const query::Verdicts& known) {
                   return !known.ofName.empty() && !known.ofName[candidate.tensorId.slot()];
               });
    }

    const Alternatives& alternatives_;
    std::vector<query::Verdicts> verdicts_;
    /// The tensors for which a match stands already.
    std::vector<bool> listed_;
};

std::vector<std::string_view> wordsOf(std::string_view text) {
    try {
        return script::splitOutsideGroups(text, " \t\r\n");
    } catch (const Error&) {
        // Part of a name, such as "Linear[fc", may well have a bracket that is not closed.
        std::vector<std::string_view> words = split(text, ' ');
        std::erase(words, "");
        return words;
    }
}

/// Holds for what a diagnostic of these severities selects.
std::function<bool(const Candidate&)> hasProblem(const std::vector<Diagnostic>& diagnostics,
                                                 const std::vector<Severity>& severities) {
    std::unordered_set<OpId> operators;
    std::unordered_set<TensorId> tensors;
    for (const Diagnostic& diagnostic : diagnostics) {
        if (std::ranges::count(severities, diagnostic.severity) > 0) {
            operators.insert(diagnostic.place.object().op);
            tensors.insert(diagnostic.place.object().tensor);
        }
    }
    return [operators = std::move(operators), tensors = std::move(tensors)](const Candidate& each) {
        return each.op != nullptr ? operators.contains(each.object.op) : tensors.contains(each.tensorId);
    };
}

} // namespace

Query::Query(std::string_view text, PlainWords plainWords) {
    Alternatives alternatives(1);
    const std::vector<std::string_view> words = wordsOf(text);
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (equalsIgnoringCase(words[i], "or") && !alternatives.back().empty() && i + 1 < words.size()) {
            alternatives.emplace_back();
            continue;
        }
        try {
            Term& term = alternatives.back().emplace_back(query::parseTerm(words[i]));
            term.number = i;
            if (term.word && plainWords == PlainWords::NothingElse) {
                term.word.reset();
                term.ofObject = nullptr;
            }
        } catch (const Error& error) {
            fail("{}: {}", elided(printable(words[i]), 60), error.what());
        }
    }
    alternatives_ = std::make_shared<const Alternatives>(std::move(alternatives));
}

bool Query::asksForProblems() const {
    return std::ranges::any_of(*alternatives_, [](const std::vector<Term>& terms) {
        return std::ranges::any_of(terms, [](const Term& term) { return !term.severities.empty(); });
    });
}

void Query::setProblems(const std::vector<Diagnostic>& diagnostics) {
    Alternatives alternatives = *alternatives_;
    for (std::vector<Term>& terms : alternatives) {
        for (Term& term : terms) {
            if (!term.severities.empty()) {
                term.ofObject = hasProblem(diagnostics, term.severities);
            }
        }
    }
    alternatives_ = std::make_shared<const Alternatives>(std::move(alternatives));
}

bool Query::matches(const Model& model, const Object& object) const {
    Matcher matcher(*alternatives_, model);
    if (model.contains(object.op)) {
        return matcher.matches(candidateOf(model, object.op));
    }
    return model.contains(object.tensor) && matcher.matches(candidateOf(model, object.tensor));
}

std::vector<Object> Query::find(const Model& model, Scope scope, const Progress& progress) const {
    std::vector<Object> found;
    Matcher matcher(*alternatives_, model);
    matcher.prepare(model);
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        progress.checkCancelled();
        if (scope != Scope::Tensors) {
            matcher.collect(model, model.operators(subgraph), found);
        }
        if (scope != Scope::Operators) {
            matcher.collect(model, model.tensors(subgraph), found);
        }
    }
    return found;
}

} // namespace circlet
