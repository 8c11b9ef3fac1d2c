#include "core/lower/torch/torch.h"

#include "core/base/text.h"
#include "core/lower/torch/archive.h"
#include "core/lower/torch/walker.h"

namespace circlet {

Lowered lowerTorch(const std::string& path, const LoweringOptions& options) {
    options.progress.report("Reading", 0);
    std::vector<std::string> notes;
    const lower::torch::Program program = lower::torch::readArchive(path, notes);
    LoweringSession session(options, std::string(trimmed("PyTorch " + printable(program.torchVersion))));
    for (std::string& note : notes) {
        session.note(std::move(note));
    }
    try {
        lower::torch::Walker(session, program).lowerProgram();
    } catch (const FileError& error) {
        fail<FileError>("{}: {}", printable(path), error.what());
    }
    return session.finish();
}

std::string torchOperatorTable() {
    return lower::torch::Registry::instance().asMarkdown();
}

} // namespace circlet
