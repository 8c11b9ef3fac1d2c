#include "core/recipes/script_files.h"

#include "core/base/atomic_file.h"
#include "core/base/error.h"
#include "core/base/input_file.h"
#include "core/base/text.h"

#include <filesystem>

namespace circlet {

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
