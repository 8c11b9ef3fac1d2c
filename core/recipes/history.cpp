#include "core/recipes/history.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"
#include "core/recipes/recipe.h"

#include <filesystem>

namespace circlet {

void Lineage::startAfter(std::size_t count, std::string file) {
    for (const HistoryStep& step : std::span(steps).first(count)) {
        start.model = step.model;
        start.script.insert(start.script.end(), step.script.begin(), step.script.end());
        start.files.insert(start.files.end(), step.files.begin(), step.files.end());
    }
    steps.erase(steps.begin(), steps.begin() + static_cast<std::ptrdiff_t>(count));
    path = std::move(file);
}

HistoryStep Lineage::whole() const {
    Lineage all = *this;
    all.startAfter(steps.size(), {});
    return all.start;
}

void Lineage::replay(const std::vector<HistoryStep>& earlier, const EditSettings& settings) {
    for (const HistoryStep& step : earlier) {
        try {
            const EditResult result = Recipe{model()}.run(joined(step.script, "\n"), settings);
            steps.push_back({step.label, result.model, result.script, result.files, result.assumptions});
        } catch (const ScriptError& error) {
            fail("\"{}\" no longer fits: {}", step.label, error.cause());
        }
    }
}

std::vector<std::string> bundleFiles(std::vector<std::string> lines, const std::vector<std::string>& files,
                                     const std::string& scriptFolder, const std::string& folderName) {
    namespace fs = std::filesystem;
    for (std::size_t i = 0; i < files.size(); ++i) {
        std::error_code error;
        fs::create_directories(fs::path(scriptFolder) / folderName, error);
        if (error) {
            fail("cannot make the folder {}: {}", printable(folderName), error.message());
        }
        const fs::path relative =
            fs::path(folderName) / fmt::format("{}{}", i + 1, fs::path(files[i]).extension().string());
        const std::shared_ptr<const InputFile> source = InputFile::open(files[i]);
        AtomicFile copy(scriptFolder / relative);
        copy.write(Bytes(source, 0, source->size()));
        copy.commit();
        const std::string quoted = inQuotes(files[i]);
        for (std::string& line : lines) {
            if (const std::size_t at = line.find(quoted); at != std::string::npos) {
                line.replace(at, quoted.size(), inQuotes(relative.string()));
            }
        }
    }
    return lines;
}

} // namespace circlet
