#include "core/lower/torch/archive.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/formats/zip.h"
#include "core/lower/torch/pickle.h"

#include <fmt/format.h>

#include <algorithm>
#include <map>

namespace circlet::lower::torch {
namespace {

/// Parsing takes about ten times the text's size in memory.
constexpr std::uint64_t maxParsedEntry = std::uint64_t{512} << 20;

/// Calls `parse` on the entry's bytes, and puts the entry's name in front of what it throws.
template <class Parse>
auto parseEntry(const ZipArchive& zip, const std::string& entry, Parse parse) {
    const Bytes content = zip.read(entry, maxParsedEntry);
    try {
        return parse(content.load().bytes());
    } catch (const FileError& error) {
        fail<FileError>("{}: {}: {}", printable(zip.name()), printable(entry), error.what());
    }
}

Program readProgram(const ZipArchive& zip, const std::string& entry, const LoweringChoices& choices) {
    return parseEntry(zip, entry,
                      [&](ByteSpan bytes) { return parseProgram(asText(bytes), choices.inputShapes); });
}

/// The folder at the top that holds `file`, with its slash.
std::optional<std::string> rootHolding(const ZipArchive& zip, std::string_view file) {
    for (const std::string& entry : zip.entries()) {
        const std::size_t nameStart = entry.find('/') + 1;
        if (std::string_view(entry).substr(nameStart) == file) {
            return entry.substr(0, nameStart);
        }
    }
    return std::nullopt;
}

void requireLittleEndian(const ZipArchive& zip, const std::string& root) {
    if (zip.contains(root + "byteorder") && trimmed(zip.readText(root + "byteorder")) != "little") {
        fail<FileError>("{} was saved on a big-endian machine", printable(zip.name()));
    }
}

StoredTensors withStorages(const ZipArchive& zip, const std::string& folder,
                           std::vector<RawTensorEntry> entries) {
    std::map<std::string, Bytes> storages;
    StoredTensors tensors;
    for (RawTensorEntry& entry : entries) {
        auto [storage, isNew] = storages.try_emplace(entry.path);
        if (isNew) {
            storage->second = zip.read(folder + entry.path);
        }
        tensors[entry.name] = {std::move(entry.meta), storage->second};
    }
    return tensors;
}

StoredTensors readPickledEntry(const ZipArchive& outer, const std::string& entry) {
    const Bytes content = outer.contains(entry) ? outer.read(entry) : Bytes();
    if (content.empty()) {
        return {};
    }
    const ZipArchive zip(content, outer.name() + ": " + printable(entry));
    const std::optional<std::string> root = rootHolding(zip, "data.pkl");
    if (!root) {
        fail<FileError>("{} holds no data.pkl", printable(zip.name()));
    }
    requireLittleEndian(zip, *root);
    return withStorages(zip, *root + "data/", parseEntry(zip, *root + "data.pkl", readPickledTensors));
}

/// `kind` is "weights" or "constants".
StoredTensors readStored(const ZipArchive& zip, const std::string& root, const std::string& program,
                         std::string_view kind) {
    const std::string folder = fmt::format("{}data/{}/", root, kind);
    const std::string list = fmt::format("{}{}_{}_config.json", folder, program, kind);
    if (!zip.contains(list)) {
        return readPickledEntry(zip, folder + program + ".pt");
    }
    return withStorages(zip, folder,
                        parseEntry(zip, list, [](ByteSpan bytes) { return parseTensorList(asText(bytes)); }));
}

std::vector<std::string> programsIn(const ZipArchive& zip, const std::string& root) {
    constexpr std::string_view ending = ".json";
    const std::string folder = root + "models/";
    std::vector<std::string> names;
    for (const std::string& entry : zip.entries()) {
        if (entry.starts_with(folder) && entry.ends_with(ending)) {
            names.push_back(entry.substr(folder.size(), entry.size() - folder.size() - ending.size()));
        }
    }
    if (names.empty()) {
        fail<FileError>("{} holds no exported program; an archive of compiled code alone cannot be lowered",
                        printable(zip.name()));
    }
    return names;
}

std::string chooseProgram(const ZipArchive& zip, const std::vector<std::string>& names,
                          const std::string& wanted) {
    std::string name = wanted.empty() ? "model" : wanted;
    if (std::ranges::count(names, name) > 0) {
        return name;
    }
    const std::int64_t position = wanted.empty() ? 0 : parseInteger(wanted).value_or(-1);
    if (position < 0 || position >= std::ssize(names)) {
        fail<FileError>("{} has no program {}; it holds: {}", printable(zip.name()), inQuotes(wanted),
                        printable(joined(names, ", ")));
    }
    return names[position];
}

} // namespace

Program readArchive(const std::string& path, const LoweringChoices& choices) {
    const ZipArchive zip = ZipArchive::open(path);
    if (const std::string flat = "serialized_exported_program.json"; zip.contains(flat)) {
        chooseProgram(zip, {"model"}, choices.program);
        Program program = readProgram(zip, flat, choices);
        program.weights = readPickledEntry(zip, "serialized_state_dict.pt");
        program.constants = readPickledEntry(zip, "serialized_constants.pt");
        return program;
    }
    const std::optional<std::string> root = rootHolding(zip, "archive_format");
    if (!root) {
        fail<FileError>("{} is not an archive of torch.export.save", printable(path));
    }
    requireLittleEndian(zip, *root);
    const std::vector<std::string> names = programsIn(zip, *root);
    const std::string name = chooseProgram(zip, names, choices.program);
    Program program = readProgram(zip, *root + "models/" + name + ".json", choices);
    program.name = name;
    program.siblings = names;
    program.weights = readStored(zip, *root, name, "weights");
    program.constants = readStored(zip, *root, name, "constants");
    return program;
}

} // namespace circlet::lower::torch
