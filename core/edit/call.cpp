#include "core/edit/call.h"

#include "core/base/text.h"
#include "core/edit/script/address.h"
#include "core/edit/script/line.h"
#include "core/syntax/values.h"

#include <filesystem>

namespace circlet {
namespace {

std::string absolutePath(const std::string& folder, std::string_view argument) {
    const std::filesystem::path start(folder.empty() ? "." : folder);
    return std::filesystem::absolute(start / script::parseText(argument)).lexically_normal();
}

script::Subject onlySubject(script::Address address) {
    if (address.subjects.size() != 1) {
        fail("expected one object, but this stands for {}", address.subjects.size());
    }
    return std::move(address.subjects[0]);
}

template <class IdType>
std::vector<IdType> distinctIds(const Model& model, const script::Address& address,
                                IdType (*idOf)(const Model&, const script::Subject&)) {
    std::vector<IdType> ids;
    std::unordered_set<IdType> seen;
    for (const script::Subject& subject : address.subjects) {
        if (const IdType id = idOf(model, subject); seen.insert(id).second) {
            ids.push_back(id);
        }
    }
    return ids;
}

} // namespace

EditCall::EditCall(script::Line& line, Editor& editor, const EditSettings& settings, EditResult& result)
    : line_(line), editor_(editor), before_(editor.model()), settings_(settings), result_(result),
      scales_{.baseline = before_} {}

bool EditCall::atEnd() const {
    return line_.peek() == nullptr;
}

bool EditCall::atReference() const {
    return !atEnd() && script::looksLikeReference(line_.peek()->text);
}

bool EditCall::flag(std::string_view word) {
    for (script::Argument& argument : line_.arguments) {
        if (!argument.taken && equalsIgnoringCase(argument.text, word)) {
            argument.taken = true;
            return true;
        }
    }
    return false;
}

std::optional<std::string_view> EditCall::named(std::string_view name) {
    const std::string prefix = std::string(name) + '=';
    for (script::Argument& argument : line_.arguments) {
        if (!argument.taken && equalsIgnoringCase(argument.text.substr(0, prefix.size()), prefix)) {
            argument.taken = true;
            line_.offset = argument.offset;
            return argument.text.substr(prefix.size());
        }
    }
    return std::nullopt;
}

std::string_view EditCall::word(std::string_view what) {
    return line_.take(what).text;
}

std::string EditCall::text(std::string_view what) {
    return script::parseText(word(what));
}

std::string EditCall::rest(std::string_view what) {
    std::string all(word(what));
    const std::size_t start = line_.offset;
    while (!atEnd()) {
        all.append(" ").append(word(what));
    }
    line_.offset = start;
    return all;
}

std::int64_t EditCall::integer(std::string_view what) {
    return script::parseWhole(word(what));
}

Shape EditCall::shape() {
    return script::parseDims(word("a shape"));
}

TensorType EditCall::type() {
    return script::parseType(word("an element type"));
}

std::string EditCall::path() {
    script::Argument& argument = line_.take("a file name");
    std::string path = absolutePath(settings_.folder, argument.text);
    argument.replay = inQuotes(path);
    return path;
}

std::string EditCall::file() {
    return result_.files.emplace_back(path());
}

std::optional<std::string> EditCall::namedPath(std::string_view name) {
    const std::optional<std::string_view> given = named(name);
    if (!given) {
        return std::nullopt;
    }
    std::string path = absolutePath(settings_.folder, *given);
    recordNamed(name, inQuotes(path));
    return path;
}

void EditCall::record(std::string word) {
    line_.arguments.push_back({.offset = line_.text.size(), .replay = std::move(word), .taken = true});
}

void EditCall::recordNamed(std::string_view key, std::string_view value) {
    const std::string prefix = std::string(key) + '=';
    for (script::Argument& argument : line_.arguments) {
        if (equalsIgnoringCase(argument.text.substr(0, prefix.size()), prefix)) {
            argument.replay = prefix + std::string(value);
            return;
        }
    }
    record(prefix + std::string(value));
}

script::Address EditCall::address() {
    script::Argument& argument = line_.take("an object such as op:3 or tensor:\"name\"");
    script::Address found = script::readAddress(line_.names, argument.text);
    argument.replay = found.replayable;
    return found;
}

OpId EditCall::op() {
    return script::operatorOf(before_, onlySubject(address()));
}

std::vector<OpId> EditCall::operators() {
    return distinctIds(before_, address(), script::operatorOf);
}

TensorId EditCall::tensor() {
    return script::tensorOf(before_, onlySubject(address()));
}

std::vector<TensorId> EditCall::tensors() {
    return distinctIds(before_, address(), script::tensorOf);
}

Use EditCall::input() {
    const script::Subject subject = onlySubject(address());
    if (!subject.through.op.valid()) {
        fail("expected an input of an operator, such as op:3.inputs[0]");
    }
    script::expectEnd(subject.path);
    return subject.through;
}

int EditCall::subgraph() {
    const script::Subject subject = onlySubject(address());
    if (subject.object.kind != Object::Kind::Subgraph) {
        fail("expected a subgraph, such as sg:0");
    }
    script::expectEnd(subject.path);
    return subject.object.subgraph;
}

std::string EditCall::freshName(const std::string& base) {
    return line_.names.freshName(base);
}

} // namespace circlet
