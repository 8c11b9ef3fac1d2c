#include "core/edit/script/address.h"

#include "core/base/checked.h"
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/search/query.h"
#include "core/syntax/groups.h"
#include "core/syntax/values.h"

#include <algorithm>
#include <cctype>

namespace circlet::script {
namespace {

bool takePrefix(std::string_view& text, std::string_view prefix) {
    const bool found = equalsIgnoringCase(text.substr(0, prefix.size()), prefix);
    text.remove_prefix(found ? prefix.size() : 0);
    return found;
}

std::string_view takeUntil(std::string_view& text, std::string_view stops) {
    const std::string_view taken = text.substr(0, text.find_first_of(stops));
    text.remove_prefix(taken.size());
    return taken;
}

/// What stands between the bracket at the start and its partner.
std::string_view takeBracketed(std::string_view& text) {
    const std::size_t end = skipGroup(text, 0);
    const std::string_view inside = text.substr(1, end - 2);
    text.remove_prefix(end);
    return trimmed(inside);
}

Step takeStep(std::string_view& text) {
    if (takePrefix(text, ".")) {
        return {.name = text.starts_with('"') ? takeQuoted(text) : std::string(takeUntil(text, ".["))};
    }
    if (!text.starts_with('[')) {
        fail("expected . or [ before {}", shown(text));
    }
    const std::string_view inside = takeBracketed(text);
    if (inside.starts_with('"')) {
        return {.name = parseText(inside)};
    }
    Step step{.indices = parseIntegers(inside)};
    if (!step.isIndex()) {
        fail("expected an index or a quoted name between [ and ]");
    }
    return step;
}

bool meetsGuard(const Model& model, const Object& object, std::string_view guard) {
    if (object.kind == Object::Kind::Operator) {
        const std::string text = parseText(guard);
        return equalsIgnoringCase(text, model.typeName(object.op)) || text == model.name(object.op) ||
               opcodeNamed(text) == model.opcode(object.op);
    }
    const Tensor& tensor = model.tensor(object.tensor);
    if (guard.starts_with('"')) {
        return parseText(guard) == tensor.name;
    }
    if (equalsIgnoringCase(guard, nameOf(tensor.type)) || guard == shapeArgument(tensor.dims())) {
        return true;
    }
    return std::isalpha(static_cast<unsigned char>(guard[0])) == 0 && parseShape(guard) == tensor.dims();
}

void checkGuard(const Model& model, const Object& object, std::string_view guards) {
    for (const std::string_view guard : splitOutsideGroups(guards, " ")) {
        if (!meetsGuard(model, object, guard)) {
            fail("{} is {}, not {}", objectName(model, object), describe(model, object),
                 elided(printable(guards), 80));
        }
    }
}

Object objectByName(NameIndex& names, Object::Kind kind, int subgraph, const std::string& name) {
    const std::vector<Object> found = names.find(kind, subgraph, name);
    const std::string_view noun = kind == Object::Kind::Operator ? "operator" : "tensor";
    if (found.empty()) {
        fail("no {} of sg:{} is named {}", noun, subgraph, shown(name));
    }
    if (found.size() > 1) {
        fail("{} {}s are named {}, such as {} and {}; use an index", found.size(), noun, shown(name),
             objectName(names.model(), found[0]), objectName(names.model(), found[1]));
    }
    return found[0];
}

Object objectByIndex(const Model& model, Object::Kind kind, int subgraph, std::string_view number) {
    const bool isOperator = kind == Object::Kind::Operator;
    const std::optional<std::int64_t> index = parseInteger(number);
    if (!index) {
        fail("expected an index or a name in double quotes, not {}", shown(number));
    }
    const std::size_t count = isOperator ? model.operators(subgraph).size() : model.tensors(subgraph).size();
    if (*index < 0 || std::cmp_greater_equal(*index, count)) {
        fail("there is no {}:{}: sg:{} has {}", isOperator ? "op" : "tensor", *index, subgraph,
             counted(static_cast<std::int64_t>(count), isOperator ? "operator" : "tensor"));
    }
    const auto position = static_cast<std::size_t>(*index);
    return isOperator ? Object::of(model.operators(subgraph)[position])
                      : Object::of(model.tensors(subgraph)[position]);
}

Object takeObject(NameIndex& names, Object::Kind kind, int subgraph, std::string_view& text) {
    const bool isFirstIndex = !text.starts_with("@\"") && takePrefix(text, "@");
    const Model& model = isFirstIndex ? names.firstModel() : names.model();
    if (!model.hasSubgraph(subgraph)) {
        fail("the model has no subgraph");
    }
    const Object object = text.starts_with('"')
                              ? objectByName(names, kind, subgraph, takeQuoted(text))
                              : objectByIndex(model, kind, subgraph, takeUntil(text, ".[("));
    if (text.starts_with('(')) {
        checkGuard(model, object, takeBracketed(text));
    }
    if (!exists(names.model(), object)) {
        fail("what was {} at the start has been removed", objectName(model, object));
    }
    return object;
}

std::vector<Object> takeMatches(const Model& model, Query::Scope scope, std::optional<int> subgraph,
                                std::string_view& text) {
    const std::string_view query = takeBracketed(text);
    std::vector<Object> found = Query(query, Query::PlainWords::NothingElse).find(model, scope);
    std::erase_if(found, [&](const Object& each) { return subgraph && subgraphOf(model, each) != subgraph; });
    if (found.empty()) {
        fail("no {} matches {}", scope == Query::Scope::Operators ? "operator" : "tensor", shown(query));
    }
    return found;
}

int takeSubgraph(const Model& model, std::string_view& text) {
    const std::string_view number = takeUntil(text, "./[");
    const std::optional<std::int64_t> index = parseInteger(number);
    if (!index || !model.hasSubgraph(*index)) {
        fail("there is no sg:{}: the model has {}", printable(number),
             counted(model.subgraphCount(), "subgraph"));
    }
    return static_cast<int>(*index);
}

struct Head {
    std::vector<Object> objects;
    bool isSearch = false;
};

/// Reads a reference up to its path.
Head takeHead(NameIndex& names, std::string_view& text) {
    const std::string_view whole = text;
    std::optional<int> subgraph;
    if (takePrefix(text, "sg:")) {
        subgraph = takeSubgraph(names.model(), text);
        if (!takePrefix(text, "/")) {
            return {{Object::ofSubgraph(*subgraph)}};
        }
    } else if (takePrefix(text, "model")) {
        return {{Object()}};
    } else if (takePrefix(text, "none")) {
        return {{Object::of(TensorId())}};
    }
    if (takePrefix(text, "op:")) {
        return {{takeObject(names, Object::Kind::Operator, subgraph.value_or(0), text)}};
    }
    if (takePrefix(text, "tensor:")) {
        return {{takeObject(names, Object::Kind::Tensor, subgraph.value_or(0), text)}};
    }
    const bool ofOperators = takePrefix(text, "ops");
    if ((ofOperators || takePrefix(text, "tensors")) && text.starts_with('(')) {
        const Query::Scope scope = ofOperators ? Query::Scope::Operators : Query::Scope::Tensors;
        return {takeMatches(names.model(), scope, subgraph, text), true};
    }
    fail("expected an object such as op:3, tensor:\"name\", ops(QUERY), sg:0 or model, not {}", shown(whole));
}

void moveTo(Subject& subject, TensorId tensor, std::ptrdiff_t stepsUsed) {
    subject.object = Object::of(tensor);
    subject.path.erase(subject.path.begin(), subject.path.begin() + stepsUsed);
}

/// The slot that a name such as `filter` stands for, unless an option has that name too.
int namedInput(const Model& model, OpId id, Path path) {
    const OperatorDefinition* definition = findDefinition(model, id);
    const std::string name = lowercased(path[0].name);
    if (definition == nullptr || name == "inputs") {
        return -1;
    }
    const bool isOption =
        definition->optionsTable != nullptr && definition->optionsTable->find(name) != nullptr;
    return isOption && (path.size() == 1 || path[1].isIndex()) ? -1 : definition->slotOf(name);
}

void descendFromOperator(const Model& model, Subject& subject) {
    constexpr std::size_t maxInputs = 1 << 16;
    const OpId id = subject.object.op;
    const Operator& op = model.op(id);
    const Path path = subject.path;
    const bool indexed = path.size() >= 2 && path[1].isIndex();
    if (indexed && path[0].is("outputs")) {
        moveTo(subject, op.output(path[1].indexBelow(op.outputs.size(), "output")), 2);
        return;
    }
    const bool byPosition = indexed && path[0].is("inputs");
    const int slot = byPosition ? narrow<int>(path[1].indexBelow(maxInputs, "possible input"))
                                : namedInput(model, id, path);
    if (slot >= 0) {
        subject.through = {id, slot};
        moveTo(subject, op.input(static_cast<std::size_t>(slot)), byPosition ? 2 : 1);
    }
}

void descend(const Model& model, Subject& subject) {
    const Path path = subject.path;
    if (subject.object.kind == Object::Kind::Operator && !path.empty()) {
        descendFromOperator(model, subject);
    } else if (subject.object.kind == Object::Kind::Subgraph && path.size() >= 2 && path[1].isIndex() &&
               (path[0].is("inputs") || path[0].is("outputs"))) {
        const Subgraph& subgraph = model.subgraph(subject.object.subgraph);
        const bool isInput = path[0].is("inputs");
        const std::vector<TensorId>& list = isInput ? subgraph.inputs : subgraph.outputs;
        moveTo(subject, list[path[1].indexBelow(list.size(), isInput ? "input" : "output")], 2);
    }
}

/// In `op:3,op:4.padding` the field is meant for both.
void shareLastPath(std::vector<Subject>& subjects) {
    for (Subject& subject : subjects) {
        if (subject.path.empty() && subject.object.kind == subjects.back().object.kind) {
            subject.path = subjects.back().path;
        }
    }
}

} // namespace

bool Step::is(std::string_view field) const {
    return !isIndex() && equalsIgnoringCase(name, field);
}

std::size_t Step::indexBelow(std::size_t size, std::string_view what) const {
    if (indices.size() != 1 || indices[0] < 0 || std::cmp_greater_equal(indices[0], size)) {
        fail("{} is not among the {}", formatPath({this, 1}), counted(static_cast<std::int64_t>(size), what));
    }
    return static_cast<std::size_t>(indices[0]);
}

bool looksLikeReference(std::string_view text) {
    while (takePrefix(text, "[") || takePrefix(text, " ") || takePrefix(text, "none,")) {
    }
    const auto starts = [&](std::string_view prefix) { return takePrefix(text, prefix); };
    return std::ranges::any_of(std::array{"op:", "tensor:", "sg:", "ops(", "tensors("}, starts);
}

Address readAddress(NameIndex& names, std::string_view text) {
    const bool bracketed = text.starts_with('[') && skipGroup(text, 0) == text.size();
    Address address;
    std::vector<std::string> replayable;
    for (const std::string_view item : splitOutsideGroups(bracketed ? takeBracketed(text) : text, ",")) {
        std::string_view rest = item;
        const Head head = takeHead(names, rest);
        const bool asTyped = head.isSearch || !exists(names.model(), head.objects[0]);
        replayable.push_back(asTyped ? std::string(item) : names.referenceTo(head.objects[0]).append(rest));
        std::vector<Step> path;
        while (!rest.empty()) {
            path.push_back(takeStep(rest));
        }
        for (const Object& object : head.objects) {
            address.subjects.push_back({.object = object, .path = path});
        }
    }
    if (address.subjects.empty()) {
        fail("expected an object");
    }
    shareLastPath(address.subjects);
    for (Subject& subject : address.subjects) {
        descend(names.model(), subject);
    }
    address.replayable = bracketed ? fmt::format("[{}]", joined(replayable, ", ")) : joined(replayable, ",");
    return address;
}

void expectEnd(Path path) {
    if (!path.empty()) {
        fail("unexpected {}", formatPath(path));
    }
}

OpId operatorOf(const Model& model, const Subject& subject) {
    if (subject.object.kind != Object::Kind::Operator) {
        fail("expected an operator, not {}",
             exists(model, subject.object) ? objectName(model, subject.object) : "a tensor");
    }
    expectEnd(subject.path);
    return subject.object.op;
}

TensorId tensorOf(const Model& model, const Subject& subject) {
    const Object& object = subject.object;
    if (object.kind != Object::Kind::Operator && object.kind != Object::Kind::Tensor) {
        fail("expected a tensor, not {}", objectName(model, object));
    }
    expectEnd(subject.path);
    const TensorId id = object.op.valid() ? model.op(object.op).output() : object.tensor;
    if (!model.contains(id)) {
        fail("there is no tensor there: the {}",
             id.isNone() ? "operand is omitted" : "index points at nothing");
    }
    return id;
}

std::string formatPath(Path path) {
    std::string text;
    for (const Step& step : path) {
        text += step.isIndex() ? formatList(step.indices) : "." + elided(printable(step.name), 60);
    }
    return text;
}

} // namespace circlet::script
