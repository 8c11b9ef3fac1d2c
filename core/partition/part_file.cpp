// The keys are tensors' names, which may hold `:` and `#` and differ only in case, so the reader of device
// profiles cannot serve.
#include "core/partition/part_file.h"

#include "core/base/encoding.h"
#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/ops/definition.h"
#include "core/syntax/values.h"

#include <algorithm>

namespace circlet {
namespace {

using script::shown;

struct Entry {
    std::string value;
    int line = 0;
};
using Section = std::map<std::string, Entry>;

std::string unescaped(std::string key) {
    for (std::size_t at = key.find("\\;"); at != std::string::npos; at = key.find("\\;", at)) {
        key.erase(at, 1);
    }
    return key;
}

class PartReader {
public:
    PartReader(std::string_view content, std::string path) : path_(std::move(path)) {
        std::string text = asUtf8(content);
        std::ranges::replace(text, text.find('\n') == std::string::npos ? '\r' : '\n', '\n');
        int number = 0;
        for (const std::string_view line : split(text, '\n')) {
            readLine(line.ends_with('\r') ? line.substr(0, line.size() - 1) : line, ++number);
        }
    }

    PartFile read() {
        const Entry& comply = required("comply");
        if (comply.value != "opcode" && comply.value != "opname") {
            refuse(comply.line, "comply must be opcode or opname, not " + shown(comply.value));
        }
        file_.isByName = comply.value == "opname";
        Section& rules = sections_[file_.isByName ? "OPNAME" : "OPCODE"];
        readBackends();
        const std::size_t stated = backendOf(required("default"));
        std::swap(file_.backends[0], file_.backends[rules.contains("_") ? backendOf(rules["_"]) : stated]);
        rules.erase("_");
        for (const auto& [key, entry] : rules) {
            if (!file_.isByName) {
                checkType(key, entry.line);
            }
            file_.rules[key] = backendOf(entry);
        }
        return file_;
    }

private:
    [[noreturn]] void refuse(int line, const std::string& cause) const {
        fail<FileError>("{}:{}: {}", printable(path_), line, cause);
    }

    void note(int line, std::string_view text) {
        file_.notes.push_back(fmt::format("{}:{}: {}", printable(path_), line, text));
    }

    void readLine(std::string_view whole, int number) {
        const std::string_view line = trimmed(whole);
        if (line.empty() || line[0] == '#' || line[0] == ';') {
            return;
        }
        const std::size_t sign = line.find('=');
        if (line[0] == '[' && line.ends_with(']')) {
            const std::string name(trimmed(line.substr(1, line.size() - 2)));
            if (name != "partition" && name != "OPCODE" && name != "OPNAME") {
                refuse(number, "the sections are [partition], [OPCODE] and [OPNAME], not " + shown(line));
            }
            section_ = &sections_[name];
            return;
        }
        if (section_ == nullptr || sign == std::string_view::npos) {
            refuse(number, fmt::format("expected {}, not {}",
                                       section_ == nullptr ? "[partition]" : "KEY=VALUE", shown(line)));
        }
        const std::string_view key = trimmed(line.substr(0, sign));
        const std::string_view value = trimmed(line.substr(sign + 1));
        if (key.size() + 1 + value.size() != whole.size() && !std::exchange(hasBlanks_, true)) {
            note(number,
                 "the blanks are ignored here, but ONE's partitioner takes them as part of the words.");
        }
        const auto [first, isNew] =
            section_->try_emplace(unescaped(std::string(key)), Entry{std::string(value), number});
        if (!isNew && first->second.value != value) {
            note(number, fmt::format("{} is given already in line {}, which counts.", shown(key),
                                     first->second.line));
        }
    }

    const Entry& required(const std::string& key) {
        const Section& head = sections_["partition"];
        if (!head.contains(key)) {
            fail<FileError>("{}: the section [partition] needs the key {}", printable(path_), key);
        }
        return head.at(key);
    }

    void readBackends() {
        const Entry& list = required("backends");
        for (const std::string_view item : split(list.value, ',')) {
            const std::string name(trimmed(item));
            if (name.empty() || name != asFileWord(name)) {
                refuse(list.line, shown(name) + " cannot name a back end; use letters, digits, _ and -");
            }
            if (std::ranges::count(file_.backends, name) == 0) {
                file_.backends.push_back(name);
            }
        }
    }

    std::size_t backendOf(const Entry& entry) const {
        const auto found = std::ranges::find(file_.backends, entry.value);
        if (found == file_.backends.end()) {
            refuse(entry.line, fmt::format("{} is not among the backends, which are {}", shown(entry.value),
                                           joined(file_.backends, ", ")));
        }
        return static_cast<std::size_t>(found - file_.backends.begin());
    }

    void checkType(const std::string& key, int line) const {
        std::vector<std::string> names;
        for (const schema::Member& member : schema::enumeration("BuiltinOperator").members) {
            names.emplace_back(member.name);
        }
        if (std::ranges::count(names, key) == 0) {
            refuse(line, shown(key) + " is not an operator" + script::suggestion(key, names));
        }
    }

    std::string path_;
    std::map<std::string, Section> sections_;
    Section* section_ = nullptr;
    bool hasBlanks_ = false;
    PartFile file_;
};

} // namespace

PartFile parsePartFile(std::string_view content, const std::string& path) {
    return PartReader(content, path).read();
}

PartFile readPartFile(const std::string& path) {
    constexpr std::uint64_t largest = 64 << 20;
    if (const std::uint64_t size = InputFile::open(path)->size(); size > largest) {
        fail<FileError>("{} is not a .part file: it has {}", printable(path), formatBytes(size));
    }
    return parsePartFile(readFile(path), path);
}

Assignment assignByRules(const Model& model, const PartFile& file) {
    Assignment assignment{.notes = file.notes};
    for (const std::string& name : file.backends) {
        assignment.backends.push_back({name});
    }
    auto unused = file.rules;
    for (const OpId id : model.operators(0)) {
        const std::string key = file.isByName ? std::string(model.name(id)) : nameOf(model.opcode(id));
        const auto rule = file.rules.find(key);
        assignment.choices.push_back({rule != file.rules.end() ? rule->second : 0});
        unused.erase(key);
    }
    if (file.isByName && !unused.empty()) {
        assignment.notes.push_back(
            fmt::format("No operator has {} of the names in the .part file, such as {}.", unused.size(),
                        shown(unused.begin()->first)));
    }
    return assignment;
}

} // namespace circlet
