// The results for any number of files, as text, JSON or SARIF.
#pragma once

#include "core/verify/verify.h"

namespace circlet {

struct FileReport {
    std::string path;
    /// Which model, for a package that holds several.
    std::string packageModel;
    /// Nothing if the file could not be read.
    std::optional<Verification> verification;
    /// The ones to show: the verification's, with more or fewer.
    std::vector<Diagnostic> diagnostics;

    static FileReport unreadable(std::string path, std::string_view reason);
};

/// Writes as it goes, so that no model has to stay open. The texts of all calls make up the report.
class ReportWriter {
public:
    static std::unique_ptr<ReportWriter> text(bool color);
    static std::unique_ptr<ReportWriter> json();
    static std::unique_ptr<ReportWriter> sarif();

    virtual ~ReportWriter() = default;
    virtual std::string add(const FileReport& report) = 0;
    virtual std::string finish() = 0;
};

} // namespace circlet
