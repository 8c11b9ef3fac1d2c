// What the keys of a profile mean. Whatever is not understood is refused, since a limit that was passed over
// would let a model through that the device cannot run.
#include "core/base/text.h"
#include "core/syntax/values.h"
#include "core/targets/profile.h"
#include "core/targets/profile_lines.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>

namespace circlet {
namespace {

using namespace profile;
using script::shown;
using script::suggestion;
using targets::Slot;
using Rule = Profile::Rule;
using Names = std::vector<std::string>;

constexpr std::int64_t profileVersion = 1;

const Names& deviceKeys() {
    static const Names keys{"version",   "name",    "description", "base", "types", "max_rank",
                            "operators", "without", "custom",      "ram",  "flash"};
    return keys;
}

std::vector<Piece> wordsOf(const std::vector<Piece>& list) {
    return itemsOf(list, ", \t");
}

std::string textOf(const Entry& entry) {
    Names lines;
    for (const Piece& piece : entry.value) {
        lines.push_back(piece.text);
    }
    return script::parseText(joined(lines, " "));
}

int countOf(std::string_view text, int most) {
    const std::optional<std::int64_t> count = parseInteger(text);
    if (!count || *count < 0 || *count > most) {
        fail("expected a whole number from 0 to {}, not {}", most, shown(text));
    }
    return static_cast<int>(*count);
}

/// "256K", "1.5 MiB". Makers of chips count a kilobyte as 1,024 bytes, however they spell it.
std::int64_t bytesOf(std::string_view text) {
    static const std::map<std::string, int> powers{{"", 0},     {"b", 0},    {"bytes", 0}, {"k", 10},
                                                   {"kb", 10},  {"kib", 10}, {"m", 20},    {"mb", 20},
                                                   {"mib", 20}, {"g", 30},   {"gb", 30},   {"gib", 30}};
    const std::size_t end = std::min(text.find_first_not_of("0123456789."), text.size());
    const std::optional<double> number = parseDouble(text.substr(0, end));
    const std::string_view unit = trimmed(text.substr(end));
    const auto power = powers.find(lowercased(unit));
    // "256.000" may be a grouped number, and "4 Mb" four megabits.
    const bool isAmbiguous =
        power != powers.end() &&
        (power->second == 0 ? text.find('.') != std::string_view::npos
                            : unit.ends_with("Kb") || unit.ends_with("Mb") || unit.ends_with("Gb"));
    const double bytes = number && power != powers.end() ? std::ldexp(*number, power->second) : 0;
    if (isAmbiguous || bytes < 1 || bytes > 1e15) {
        fail("expected a size such as 262144, 256 KiB or 1.5 MiB, not {}", shown(text));
    }
    return static_cast<std::int64_t>(bytes);
}

TypeSet typesOf(const Entry& entry) {
    TypeSet types;
    for (const Piece& word : wordsOf(entry.value)) {
        types = types | reading(word, script::parseType);
    }
    return types;
}

Opcode opcodeOf(std::string_view name) {
    const OperatorDefinition* definition = definitionNamed(name);
    if (definition == nullptr) {
        Names names;
        for (const OperatorDefinition& each : definitions()) {
            names.push_back(each.name);
        }
        fail("{} is not an operator{}", shown(name), suggestion(name, names));
    }
    if (definition != findDefinition(definition->opcode)) {
        fail("{} is a custom operator; list it under the key custom", definition->name);
    }
    return definition->opcode;
}

std::set<Opcode> opcodesOf(const std::vector<Piece>& list) {
    std::set<Opcode> opcodes;
    for (const Piece& word : wordsOf(list)) {
        opcodes.insert(reading(word, opcodeOf));
    }
    return opcodes;
}

std::optional<Target> builtInTarget(std::string_view name) {
    const std::optional<Target> target = targetNamed(name);
    return target && recordOf(*target).path.empty() ? target : std::nullopt;
}

Target baseOf(std::string_view name) {
    if (const std::optional<Target> base = builtInTarget(name)) {
        return *base;
    }
    Names names;
    for (const Target target : allTargets()) {
        if (recordOf(target).path.empty()) {
            names.push_back(nameOf(target));
        }
    }
    fail("the base must be one of {}, not {}{}", joined(names, ", "), shown(name), suggestion(name, names));
}

void checkName(const std::string& name) {
    if (name.empty() || name.size() > 60 || name != printable(name) ||
        name.find_first_of("/:") != std::string::npos) {
        fail("{} cannot be the device's name; give the key name up to 60 characters, without / and :",
             shown(name));
    }
    if (builtInTarget(name)) {
        fail("{} is the name of a built-in target; give the key name another", shown(name));
    }
}

void checkVersion(const Section& head) {
    const auto entry =
        std::ranges::find(head.entries, "version", [](const Entry& each) { return each.key.text; });
    if (entry == head.entries.end()) {
        throw LineError(
            head.entries.empty() ? 1 : head.entries.front().key.line,
            fmt::format("a device profile starts with the line \"version = {}\"", profileVersion));
    }
    const std::string version = reading(entry->key, [&](std::string_view) { return textOf(*entry); });
    if (parseInteger(version) != profileVersion) {
        throw LineError(entry->key.line,
                        fmt::format("the profile has the version {}, and this Circlet reads version {}",
                                    shown(version), profileVersion));
    }
}

void readDeviceKey(const Entry& entry, Profile& into) {
    const std::string& key = entry.key.text;
    if (key == "name") {
        into.name = textOf(entry);
        checkName(into.name);
    } else if (key == "description") {
        into.description = printable(textOf(entry));
    } else if (key == "base") {
        into.base = baseOf(textOf(entry));
    } else if (key == "types") {
        into.types = typesOf(entry);
    } else if (key == "max_rank") {
        into.mostRank = countOf(textOf(entry), anyRank);
    } else if (key == "operators") {
        into.operators = opcodesOf(entry.value);
    } else if (key == "without") {
        into.without = opcodesOf(entry.value);
    } else if (key == "custom") {
        into.customCodes.emplace();
        for (const Piece& word : wordsOf(entry.value)) {
            into.customCodes->push_back(reading(word, script::parseText));
        }
    } else if (key == "ram" || key == "flash") {
        (key == "ram" ? into.ram : into.flash) = bytesOf(textOf(entry));
    } else if (key != "version") {
        const std::string close = suggestion(key, deviceKeys());
        fail("{} is not a key of the device{}", shown(key),
             close.empty() ? "; those are " + joined(deviceKeys(), ", ") +
                                 ", and limits on operators go under [OPERATOR]"
                           : close);
    }
}

/// "0,5" and "16,384" look like lists, and are seldom meant as such.
void refuseCommaInNumber(std::string_view text, bool isReal) {
    const auto digitsFrom = [&](std::size_t at) {
        return std::min(text.find_first_not_of("0123456789", at), text.size()) - at;
    };
    for (std::size_t at = 1; at < text.size(); ++at) {
        if (text[at] == ',' && digitsFrom(at - 1) == 1 &&
            (isReal ? digitsFrom(at + 1) > 0 : digitsFrom(at + 1) == 3)) {
            fail("{} has a comma between digits; write a number as 0.5 or 16384, and a list as 1, 2",
                 shown(text));
        }
    }
}

double numberOf(std::string_view text, const schema::Field* field) {
    if (field == nullptr) {
        return countOf(text, std::numeric_limits<int>::max());
    }
    const FieldValue value = parseField(*field, text);
    if (const float* real = value.get<float>()) {
        return *real;
    }
    const std::int64_t whole = *value.get<std::int64_t>();
    if (field->enumeration != nullptr && field->enumeration->find(whole) == nullptr) {
        fail("{} has no value {}", field->name, whole);
    }
    return static_cast<double>(whole);
}

/// Values and ranges: "1, 3, 8..16". Without a field, they are counts.
void readAllowed(const Entry& entry, const schema::Field* field, Rule& into) {
    for (const Piece& piece : entry.value) {
        reading(piece, [&](std::string_view text) {
            refuseCommaInNumber(text, field != nullptr && field->kind == schema::Kind::Float);
        });
    }
    const auto spelled = [&](std::string_view text) {
        return field != nullptr ? formatField(*field, parseField(*field, text)) : std::string(trimmed(text));
    };
    const std::vector<Piece> items = itemsOf(entry.value, ",");
    for (const Piece& item : items) {
        reading(item, [&](std::string_view text) {
            const std::size_t dots = text.find("..");
            const bool isRange = dots != std::string_view::npos;
            if (!isRange && !parseDouble(text) && text.find_first_of("- ", 1) != std::string_view::npos) {
                fail("{} is not one value; write a range as 1..4, and a list as 1, 2", shown(text));
            }
            const std::string_view first = trimmed(text.substr(0, dots));
            const std::string_view last = isRange ? trimmed(text.substr(dots + 2)) : first;
            const Profile::Range range{numberOf(first, field), numberOf(last, field)};
            if (last.starts_with('.') && isRange) {
                fail("{} has three dots; write a range as 1..4, or 0.5..0.75", shown(text));
            }
            if (std::isnan(range.least) || std::isnan(range.most) || range.least > range.most) {
                fail("no value lies in {}", shown(text));
            }
            into.allowedText += into.allowed.empty() ? "" : &item == &items.back() ? " or " : ", ";
            into.allowedText += isRange ? spelled(first) + " to " + spelled(last) : spelled(first);
            into.allowed.push_back(range);
        });
    }
}

/// Reads the keys of a section for one of its operators.
class RuleReader {
public:
    explicit RuleReader(Opcode opcode) : definition_(definitionOf(opcode)) {}

    std::vector<Rule> rulesOf(const Entry& entry) const {
        static const std::map<std::string, Rule::Kind> listsOfOperands{{"constant", Rule::Kind::Constant},
                                                                       {"symmetric", Rule::Kind::Symmetric},
                                                                       {"per_tensor", Rule::Kind::PerTensor}};
        const auto list = listsOfOperands.find(entry.key.text);
        if (list == listsOfOperands.end()) {
            return {ruleOf(entry)};
        }
        std::vector<Rule> rules;
        for (const Piece& word : wordsOf(entry.value)) {
            rules.push_back({.kind = list->second, .operands = {reading(word, [&](std::string_view name) {
                                                       return slotOf(name);
                                                   })}});
        }
        return rules;
    }

private:
    Rule ruleOf(const Entry& entry) const {
        const std::string& key = entry.key.text;
        const std::size_t dot = key.find('.');
        const bool isOfOperand = dot != std::string::npos;
        const std::string property = key.substr(isOfOperand ? dot + 1 : 0);
        Rule rule{.operands = isOfOperand ? std::vector{slotOf(key.substr(0, dot))} : dataSlots()};
        if (property == "types") {
            rule.types = typesOf(entry);
        } else if (property == "rank" && (isOfOperand || option(key) == nullptr)) {
            rule.kind = Rule::Kind::Rank;
            readAllowed(entry, nullptr, rule);
        } else if (property.starts_with("size[") && property.ends_with(']')) {
            const std::optional<std::int64_t> axis = parseInteger(property.substr(5, property.size() - 6));
            if (!axis || *axis < -anyRank || *axis > anyRank) {
                fail("{} needs the number of a dimension, as in size[3] or size[-1]", shown(key));
            }
            rule.kind = Rule::Kind::Size;
            rule.axis = static_cast<int>(*axis);
            checkAxis(rule);
            readAllowed(entry, nullptr, rule);
        } else if (isOfOperand) {
            fail("an operand has types, rank and size[N], but not {}{}", shown(property),
                 suggestion(property, Names{"types", "rank", "size[0]"}));
        } else if (key == "max_inputs") {
            rule = {.kind = Rule::Kind::MostInputs,
                    .operands = {0},
                    .allowed = {{0, double(countOf(textOf(entry), 1 << 20))}}};
        } else if (const schema::Field* field = option(key)) {
            if (field->isVector || field->kind == schema::Kind::String) {
                fail("{} of {} is not a single number or choice, so a profile cannot limit it", key,
                     definition_.name);
            }
            rule = {.kind = Rule::Kind::Option, .operands = {0}, .option = field->name};
            readAllowed(entry, field, rule);
        } else {
            refuseKey(key);
        }
        return rule;
    }

    /// A limit on a dimension that cannot exist would never fire.
    void checkAxis(const Rule& rule) const {
        const Slot slot = rule.operands.front();
        const Operand* operand =
            slot.isOutput || slot.index < 0 ? nullptr : definition_.input(std::size_t(slot.index));
        if (operand != nullptr && (rule.axis >= operand->maxRank || rule.axis < -operand->maxRank)) {
            fail("{} of {} has no dimension {}: it has {}, counted from 0", operand->name, definition_.name,
                 rule.axis, operand->maxRank);
        }
    }

    const schema::Field* option(std::string_view name) const {
        const schema::Field* field =
            definition_.optionsTable != nullptr ? definition_.optionsTable->find(name) : nullptr;
        return field != nullptr && !field->deprecated ? field : nullptr;
    }

    [[noreturn]] void refuseKey(const std::string& key) const {
        if (std::ranges::count(deviceKeys(), key) != 0) {
            fail("{} is a key of the whole device, and goes before the first section", key);
        }
        Names keys{"types", "rank", "size[N]", "constant", "symmetric", "per_tensor", "max_inputs", "advice"};
        if (definition_.optionsTable != nullptr) {
            for (const schema::Field& field : definition_.optionsTable->fields) {
                if (option(field.name) != nullptr) {
                    keys.push_back(field.name);
                }
            }
        }
        const std::string close = suggestion(key, keys);
        fail("{} is not a key of {}{}", shown(key), definition_.name,
             close.empty() ? "; those are " + joined(keys, ", ") : close);
    }

    Slot inputSlot(std::size_t index) const {
        return definition_.inputs[index].variadic && index == 0 ? targets::eachInput
                                                                : Slot(static_cast<int>(index));
    }

    /// The inputs that are no weights, bias or indices. An operator without such goes by its results.
    std::vector<Slot> dataSlots() const {
        std::vector<Slot> slots;
        for (std::size_t index = 0; index < definition_.inputs.size(); ++index) {
            // A condition is always BOOL.
            if (definition_.inputs[index].role == Role::Data &&
                definition_.inputs[index].types != TensorType::BOOL) {
                slots.push_back(inputSlot(index));
            }
        }
        return slots.empty() ? std::vector{targets::eachOutput} : slots;
    }

    Slot slotOf(std::string_view name) const {
        Names names;
        for (std::size_t index = 0; index < definition_.inputs.size(); ++index) {
            if (equalsIgnoringCase(name, names.emplace_back(definition_.inputs[index].name))) {
                return inputSlot(index);
            }
        }
        for (std::size_t index = 0; index < definition_.outputs.size(); ++index) {
            if (equalsIgnoringCase(name, names.emplace_back(definition_.outputs[index]))) {
                return definition_.variadicOutputs && index == 0 ? targets::eachOutput
                                                                 : Slot(static_cast<int>(index), true);
            }
        }
        fail("{} has no operand {}; it has {}{}", definition_.name, shown(name), joined(names, ", "),
             suggestion(name, names));
    }

    const OperatorDefinition& definition_;
};

void readSection(const Section& section, Profile& into) {
    std::string advice;
    for (const Entry& entry : section.entries) {
        if (entry.key.text == "advice") {
            advice = reading(entry.key, [&](std::string_view) { return printable(textOf(entry)); });
        }
    }
    for (const Opcode opcode : opcodesOf({section.heading})) {
        if (into.without.contains(opcode)) {
            throw LineError(section.heading.line,
                            nameOf(opcode) + " has a section, but is listed under without");
        }
        std::vector<Rule>& rules = into.rules[opcode];
        for (const Entry& entry : section.entries) {
            const auto read = [&](std::string_view key) {
                return key == "advice" ? std::vector<Rule>() : RuleReader(opcode).rulesOf(entry);
            };
            for (Rule& rule : reading(entry.key, read)) {
                rule.advice = advice;
                rules.push_back(std::move(rule));
            }
        }
    }
}

Profile profileOf(const std::vector<Section>& sections, const std::string& defaultName) {
    const Section& head = sections.front();
    checkVersion(head);
    Profile read;
    for (const Entry& entry : head.entries) {
        reading(entry.key, [&](std::string_view) {
            readDeviceKey(entry, read);
            for (const Opcode opcode : read.without) {
                if (read.operators && read.operators->contains(opcode)) {
                    fail("{} is listed under both operators and without", nameOf(opcode));
                }
            }
        });
    }
    for (const Section& section : std::span(sections).subspan(1)) {
        readSection(section, read);
    }
    const int lastLine = head.entries.back().key.line;
    if (read.name.empty()) {
        read.name = defaultName;
        reading({defaultName, lastLine}, checkName);
    }
    if (!read.base && !read.operators && !read.customCodes && read.rules.empty()) {
        throw LineError(
            lastLine,
            "the device has no operators; list them under operators, or give it a base (none has them all)");
    }
    return read;
}

} // namespace

Profile parseProfile(std::string_view content, const std::string& path) {
    try {
        return profileOf(sectionsOf(content), std::filesystem::path(path).stem());
    } catch (const LineError& error) {
        fail<FileError>("{}:{}: {}", printable(path), error.line(), error.what());
    }
}

} // namespace circlet
