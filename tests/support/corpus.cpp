#include "tests/support/corpus.h"

#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "tests/support/scratch.h"

#include <zstd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

namespace circlet::test {
namespace {

void unpack(const std::string& from, const std::string& to) {
    const std::string packed = readFile(from);
    const std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context(ZSTD_createDCtx(), ZSTD_freeDCtx);
    std::ofstream file(to, std::ios::binary);
    std::string chunk(ZSTD_DStreamOutSize(), '\0');
    ZSTD_inBuffer input{packed.data(), packed.size(), 0};
    while (input.pos < input.size) {
        ZSTD_outBuffer output{chunk.data(), chunk.size(), 0};
        if (ZSTD_isError(ZSTD_decompressStream(context.get(), &output, &input)) != 0) {
            fail("{} is not a zstd file", from);
        }
        file.write(chunk.data(), static_cast<std::streamsize>(output.pos));
    }
}

} // namespace

bool hasCorpus() {
    return std::filesystem::is_directory(sharedPath("corpus"));
}

std::string corpusPath(const std::string& relative) {
    std::string path = sharedPath("corpus/" + relative);
    if (std::filesystem::exists(path) || !std::filesystem::exists(path + ".zst")) {
        return path;
    }
    static const Scratch unpacked;
    std::string copy = unpacked.path(std::filesystem::path(path).filename());
    if (!std::filesystem::exists(copy)) {
        unpack(path + ".zst", copy);
    }
    return copy;
}

std::vector<std::string> corpusFiles(const std::string& folder, const std::string& ending) {
    std::vector<std::string> paths;
    for (const auto& entry : std::filesystem::recursive_directory_iterator(corpusPath(folder))) {
        if (entry.path().string().ends_with(ending)) {
            paths.push_back(entry.path());
        }
    }
    std::sort(paths.begin(), paths.end());
    return paths;
}

std::vector<Row> readIndex(const std::string& path) {
    const std::string text = readFile(path);
    const auto lines = split(text, '\n');
    const auto columns = split(lines.front(), '\t');
    std::vector<Row> rows;
    for (const std::string_view line : std::span(lines).subspan(1)) {
        if (line.empty()) {
            continue;
        }
        const auto cells = split(line, '\t');
        Row& row = rows.emplace_back();
        for (std::size_t i = 0; i < columns.size(); ++i) {
            row[std::string(columns[i])] = i < cells.size() ? cells[i] : "";
        }
    }
    return rows;
}

} // namespace circlet::test
