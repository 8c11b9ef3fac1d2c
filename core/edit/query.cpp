#include "core/edit/query.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/edit/query/term.h"
#include "core/edit/script/line.h"

#include <algorithm>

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

bool meetsAny(const std::vector<std::vector<Term>>& alternatives, const Candidate& candidate,
              query::TypeVerdicts& verdicts) {
    const auto holds = [&](const Term& term) { return term.holds(candidate, verdicts); };
    return std::ranges::any_of(alternatives,
                               [&](const auto& terms) { return std::ranges::all_of(terms, holds); });
}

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

} // namespace

Query::Query(std::string_view text) {
    Alternatives alternatives(1);
    const std::vector<std::string_view> words = wordsOf(text);
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (equalsIgnoringCase(words[i], "or") && !alternatives.back().empty() && i + 1 < words.size()) {
            alternatives.emplace_back();
            continue;
        }
        try {
            alternatives.back().emplace_back(query::parseTerm(words[i])).number = i;
        } catch (const Error& error) {
            fail("{}: {}", elided(printable(words[i]), 60), error.what());
        }
    }
    alternatives_ = std::make_shared<const Alternatives>(std::move(alternatives));
}

bool Query::matches(const Model& model, const Object& object) const {
    query::TypeVerdicts verdicts;
    if (model.contains(object.op)) {
        return meetsAny(*alternatives_, candidateOf(model, object.op), verdicts);
    }
    return model.contains(object.tensor) &&
           meetsAny(*alternatives_, candidateOf(model, object.tensor), verdicts);
}

std::vector<Object> Query::find(const Model& model, Scope scope, const Progress& progress) const {
    std::vector<Object> found;
    query::TypeVerdicts verdicts;
    std::vector<bool> standsForOperator(model.tensorSlots());
    for (int subgraph = 0; subgraph < model.subgraphCount(); ++subgraph) {
        progress.checkCancelled();
        for (const OpId id : model.operators(subgraph)) {
            if (scope == Scope::Tensors) {
                break;
            }
            const Candidate candidate = candidateOf(model, id);
            if (meetsAny(*alternatives_, candidate, verdicts)) {
                found.push_back(candidate.object);
                if (candidate.tensor != nullptr) {
                    standsForOperator[candidate.tensorId.slot()] = true;
                }
            }
        }
        for (const TensorId id : model.tensors(subgraph)) {
            if (scope == Scope::Operators) {
                break;
            }
            if (!standsForOperator[id.slot()] && meetsAny(*alternatives_, candidateOf(model, id), verdicts)) {
                found.push_back(Object::of(id));
            }
        }
    }
    return found;
}

} // namespace circlet
