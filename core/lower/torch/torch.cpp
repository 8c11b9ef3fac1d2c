#include "core/lower/torch/torch.h"

#include "core/base/text.h"
#include "core/lower/torch/archive.h"
#include "core/lower/torch/walker.h"

namespace circlet {

Lowered lowerTorch(const std::string& path, const LoweringOptions& options) {
    options.progress.report("Reading", 0);
    const lower::torch::Program program = lower::torch::readArchive(path, options.choices);
    LoweringSession session(options, std::string(trimmed("PyTorch " + printable(program.torchVersion))));
    if (program.siblings.size() > 1 && options.choices.program.empty()) {
        session.note(fmt::format("The archive holds {} programs; this is {}. --model chooses among: {}.",
                                 program.siblings.size(), inQuotes(program.name),
                                 printable(joined(program.siblings, ", "))));
    }
    try {
        lower::torch::Walker(session, program).lowerProgram();
    } catch (const FileError& error) {
        fail<FileError>("{}: {}", printable(path), error.what());
    }
    Lowered lowered = session.finish();
    lowered.report.programs = program.siblings.size() > 1 ? program.siblings : std::vector<std::string>();
    return lowered;
}

std::string torchOperatorTable() {
    return lower::torch::Registry::instance().asMarkdown();
}

} // namespace circlet
