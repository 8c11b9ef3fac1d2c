#pragma once

#include "views/widgets/document_panel.h"

namespace circlet {

/// A panel that can write what it shows to a file.
class ExportingPanel : public DocumentPanel {
    Q_OBJECT

public:
    /// Returns an empty path if the person cancels.
    using AskPath = std::function<QString(const QString& suggestedName)>;

    explicit ExportingPanel(AskPath askPath) : askPath_(std::move(askPath)) {}

signals:
    void noted(const QString& text);

protected:
    /// Asks where, then calls `write` in the background.
    void exportFile(const QString& suggestedName, std::function<void(const std::string& path)> write);

private:
    AskPath askPath_;
    Job job_;
};

} // namespace circlet
