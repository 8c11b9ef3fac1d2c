#include "core/data/labels.h"

#include "core/base/text.h"
#include "core/data/text_lines.h"
#include "core/formats/stored_array.h"

#include <algorithm>
#include <filesystem>

namespace circlet::data {
namespace {

/// A folder cannot always be named exactly like its class.
std::string comparable(std::string_view name) {
    std::string plain = lowercased(trimmed(name));
    std::ranges::replace_if(
        plain, [](char c) { return c == '_' || c == '/'; }, ' ');
    return plain;
}

std::string_view unquoted(std::string_view text) {
    text = trimmed(text);
    return text.size() > 1 && text.starts_with('"') && text.ends_with('"') ? text.substr(1, text.size() - 2)
                                                                           : text;
}

std::function<Array(std::size_t)> oneEach(std::vector<std::int64_t> labels) {
    return [labels = std::move(labels)](std::size_t index) {
        return Array::of({1}, std::vector{labels[index]});
    };
}

/// Finds a sample by its path, with more or fewer folders in front, or by its file's name without the ending.
class SampleFinder {
public:
    explicit SampleFinder(const SampleSource& source) {
        for (std::size_t index = 0; source.namesFiles && index < source.size(); ++index) {
            const std::filesystem::path path = std::filesystem::path(source.name(index)).lexically_normal();
            paths_.emplace(path.string(), index);
            for (const std::string& key : {path.filename().string(), path.stem().string()}) {
                const auto known = names_.emplace(key, index).first;
                known->second = known->second == index ? known->second : std::nullopt;
            }
        }
    }

    /// The sample that a line begins with, and the rest of the line. Names and labels may both hold blanks.
    std::optional<std::pair<std::size_t, std::string_view>> split(std::string_view line) const {
        constexpr std::string_view separators = ",;\t ";
        constexpr std::size_t longestPath = 4096;
        for (std::size_t end = line.find_last_of(separators, longestPath);
             end != std::string_view::npos && end > 0; end = line.find_last_of(separators, end - 1)) {
            if (const auto index = find(std::string(unquoted(line.substr(0, end))))) {
                return std::pair(
                    *index,
                    unquoted(line.substr(std::min(line.find_first_not_of(separators, end), line.size()))));
            }
        }
        return std::nullopt;
    }

private:
    std::optional<std::size_t> find(std::string path) const {
        std::ranges::replace(path, '\\', '/');
        if (const auto named = names_.find(path); named != names_.end()) {
            return named->second;
        }
        while (!paths_.contains(path) && path.find('/') != std::string::npos) {
            path.erase(0, path.find('/') + 1);
        }
        return paths_.contains(path) ? std::optional(paths_.at(path)) : std::nullopt;
    }

    std::unordered_map<std::string, std::size_t> paths_;
    /// Nothing for a name that several have.
    std::unordered_map<std::string, std::optional<std::size_t>> names_;
};

/// Leaves "file,label" of each line, if the heading says which columns those are.
void keepNamedColumns(std::vector<TextLine>& lines, const std::string& path) {
    const std::size_t first = lines.empty() ? std::string::npos : lines.front().text.find_first_of(",;\t");
    if (first == std::string::npos) {
        return;
    }
    const char separator = lines.front().text[first];
    std::vector<std::string> heading = cellsOf(lines.front(), separator);
    std::ranges::transform(heading, heading.begin(), lowercased);
    const auto columnNamed = [&](std::initializer_list<std::string_view> names) {
        return static_cast<std::size_t>(
            std::find_first_of(heading.begin(), heading.end(), names.begin(), names.end()) - heading.begin());
    };
    const std::size_t file = columnNamed({"file", "filename", "file_name", "path", "image"});
    const std::size_t label = columnNamed({"label"});
    if (std::max(file, label) == heading.size() || (heading.size() == 2 && file == 0)) {
        return;
    }
    for (TextLine& line : lines) {
        std::vector<std::string> cells = cellsOf(line, separator);
        if (cells.size() > heading.size()) {
            fail("line {} of {} has {} cells, but the heading names {}", line.number, printable(path),
                 cells.size(), heading.size());
        }
        cells.resize(heading.size());
        line.text = cells[file] + "," + cells[label];
    }
}

std::optional<std::size_t> scoresOutput(const Ports& outputs, const std::string& chosen) {
    std::vector<std::size_t> candidates;
    for (std::size_t index = 0; index < outputs.size(); ++index) {
        const Tensor& tensor = outputs.tensors[index];
        const bool holdsScores =
            classCountOf(tensor.dims()) && (isFloat(tensor.type) || tensor.isQuantized());
        if (chosen.empty() ? holdsScores
                           : chosen == outputs.names[index] || chosen == tensor.name ||
                                 chosen == std::to_string(index)) {
            candidates.push_back(index);
        }
    }
    if (!chosen.empty() && candidates.size() != 1) {
        fail("{} is not the name or position of exactly one of the model's {}", inQuotes(chosen),
             counted(std::ssize(outputs.names), "output"));
    }
    return candidates.size() == 1 ? std::optional(candidates.front()) : std::nullopt;
}

} // namespace

std::optional<std::int64_t> classCountOf(const Shape& shape) {
    if (shape.empty()) {
        return std::nullopt;
    }
    Shape sizes(shape.begin() + (shape.size() > 1 ? 1 : 0), shape.end());
    std::erase(sizes, 1);
    return sizes.size() == 1 && sizes.front() > 1 ? std::optional(sizes.front()) : std::nullopt;
}

Classes Classes::of(const Model& model, const EntryPoint& entry, const DataOptions& options) {
    Classes classes;
    classes.output = scoresOutput(Ports::outputsOf(model, entry), options.scores);
    if (classes.output) {
        const TensorId output = entry.outputs[*classes.output];
        classes.count = classCountOf(model.tensor(output).dims());
        classes.names = meta::labelsOf(model, output).value_or(meta::Labels()).names;
    }
    if (!options.classes.empty()) {
        classes.names.clear();
        for (TextLine& line : readTextLines(options.classes)) {
            classes.names.push_back(std::move(line.text));
        }
        if (classes.count && std::ssize(classes.names) != *classes.count) {
            fail("{} names {}, but the model scores {}", printable(options.classes),
                 counted(std::ssize(classes.names), "class", "classes"), formatCount(*classes.count));
        }
    }
    return classes;
}

std::optional<meta::Labels> outputLabels(const Model& model, const EntryPoint& entry, std::size_t output,
                                         const DataOptions& options) {
    const Classes classes = options.classes.empty() ? Classes() : Classes::of(model, entry, options);
    return classes.output == output ? meta::Labels{.names = classes.names}
                                    : meta::labelsOf(model, entry.outputs[output]);
}

Labels::Labels(const SampleSource& source, Classes classes, const std::string& file)
    : classes_(std::move(classes)) {
    for (std::int64_t number = 0; const std::string& name : classes_.names) {
        // A name that two classes have, as "crane" in ImageNet, stands for neither.
        if (const auto [known, isNew] = numbers_.emplace(comparable(name), number++); !isNew) {
            known->second = -1;
        }
    }
    if (!file.empty()) {
        detectArrayFileKind(file) == ArrayFileKind::Other ? readText(source, file) : readArray(source, file);
    } else if (source.subfolders.size() > 1 ||
               (!source.subfolders.empty() && numberOf(source.subfolders.front()))) {
        readSubfolders(source);
    }
}

std::optional<Array> Labels::at(std::size_t index) const {
    return at_ ? std::optional(at_(index)) : std::nullopt;
}

std::optional<std::int64_t> Labels::numberOf(std::string_view text) const {
    if (const auto named = numbers_.find(comparable(text)); named != numbers_.end() && named->second >= 0) {
        return named->second;
    }
    // numpy.savetxt writes 3.000000000000000000e+00.
    const double number = parseDouble(text).value_or(-1);
    return number >= 0 && number <= INT32_MAX && number == std::floor(number)
               ? std::optional(static_cast<std::int64_t>(number))
               : std::nullopt;
}

void Labels::readArray(const SampleSource& source, const std::string& file) {
    const std::vector<StoredArray> arrays = openStoredArrays(file);
    const auto found = std::ranges::find_if(
        arrays, [&](const StoredArray& each) { return arrays.size() == 1 || namesLabels(each.name); });
    if (found == arrays.end()) {
        fail("{} has no array named labels", printable(file));
    }
    const std::int64_t given = found->shape.empty() ? 1 : found->shape.front();
    if (std::cmp_not_equal(given, source.size())) {
        fail("{} holds {}, for {}", printable(file), counted(given, "label"),
             counted(static_cast<std::int64_t>(source.size()), "sample"));
    }
    at_ = [array = *found, each = elementCount(found->shape).value_or(0) / given](std::size_t index) {
        return array.elements(static_cast<std::int64_t>(index) * each, each);
    };
    noteOrder(source);
}

void Labels::readText(const SampleSource& source, const std::string& file) {
    std::vector<TextLine> lines = readTextLines(file);
    keepNamedColumns(lines, file);
    const auto labelIn = [&](const TextLine& line, std::string_view text) {
        if (const auto number = numberOf(unquoted(text))) {
            return *number;
        }
        fail("line {} of {}: {} is not the number of a class{}", line.number, printable(file),
             inQuotes(elided(text, 80)),
             classes_.names.empty() ? ", and no file of classes gives their names"
                                    : ", nor the name of exactly one");
    };
    const SampleFinder finder(source);
    std::vector<std::int64_t> labels(source.size(), -1);
    bool isByName = false;
    for (const TextLine& line : lines) {
        if (const auto found = numberOf(line.text) ? std::nullopt : finder.split(line.text)) {
            const std::int64_t label = labelIn(line, found->second);
            if (const std::int64_t former = std::exchange(labels[found->first], label);
                former >= 0 && former != label) {
                fail("line {} of {} gives {} a second label", line.number, printable(file),
                     inQuotes(source.name(found->first)));
            }
            isByName = true;
        }
    }
    if (const auto missing = std::ranges::find(labels, -1); isByName && missing != labels.end()) {
        fail("{} has no label for {}", printable(file), inQuotes(source.name(missing - labels.begin())));
    }
    if (!isByName) {
        const bool hasHeading = lines.size() == labels.size() + 1 && !numberOf(unquoted(lines.front().text));
        if (lines.size() != labels.size() && !hasHeading) {
            fail("{} has {}{}, for {}", printable(file), counted(std::ssize(lines), "line"),
                 source.namesFiles ? " and names none of the files" : "",
                 counted(std::ssize(labels), "sample"));
        }
        std::ranges::transform(std::span(lines).last(labels.size()), labels.begin(),
                               [&](const TextLine& line) { return labelIn(line, line.text); });
        noteOrder(source);
    }
    at_ = oneEach(std::move(labels));
}

void Labels::noteOrder(const SampleSource& source) {
    for (std::size_t index = 1; source.isSorted && index < source.size(); ++index) {
        if (source.name(index) < source.name(index - 1)) {
            notes_.push_back(
                fmt::format("The labels go to the files in order, and in that order {} comes before {}.",
                            inQuotes(source.name(index - 1)), inQuotes(source.name(index))));
            return;
        }
    }
}

void Labels::readSubfolders(const SampleSource& source) {
    const std::vector<std::string>& folders = source.subfolders;
    const auto stranger = std::ranges::find_if(folders, [&](const std::string& name) {
        const auto number = numberOf(name);
        return !number || *number >= classes_.count.value_or(INT64_MAX);
    });
    const bool isByPosition = stranger != folders.end();
    if (isByPosition && classes_.count != std::ssize(folders)) {
        if (classes_.count) {
            notes_.push_back(fmt::format(
                "The subfolders give no labels: there are {} for {} classes, and {} is not the number or "
                "the name of one. A file of classes can name them.",
                folders.size(), formatCount(*classes_.count), inQuotes(*stranger)));
        }
        return;
    }
    if (isByPosition) {
        notes_.push_back(fmt::format(
            "The subfolders were numbered in the order of their names, from {} as class 0 to {} as class {}.",
            inQuotes(folders.front()), inQuotes(folders.back()), folders.size() - 1));
        classes_.names = classes_.names.empty() ? folders : classes_.names;
    } else if (classes_.names.empty() && !std::ranges::is_sorted(folders, {}, [](const std::string& name) {
                   return parseInteger(name);
               })) {
        notes_.emplace_back("Each subfolder's number was taken as its class. Keras and torchvision put 10 "
                            "before 2; for a model that "
                            "they trained, a file of classes gives that order.");
    }
    std::vector<std::int64_t> labels(source.size());
    for (std::size_t index = 0; index < labels.size(); ++index) {
        const std::string name = source.name(index);
        const std::string folder = name.substr(0, name.find('/'));
        labels[index] = isByPosition ? std::ranges::lower_bound(folders, folder) - folders.begin()
                                     : numberOf(folder).value_or(0);
    }
    at_ = oneEach(std::move(labels));
}

} // namespace circlet::data
