#pragma once

#include "core/model/model.h"

#include <QDialog>

class QCheckBox;
class QComboBox;

namespace circlet::ports {

class EditPreview;

/// Asks which output of the first model feeds each input of the second, which is the file at `path`.
class JoinDialog : public QDialog {
    Q_OBJECT

public:
    JoinDialog(const Model& first, const Model& second, const QString& path, QWidget* parent = nullptr);

    /// The `join` line; empty while nothing is wired.
    std::string line() const;

private:
    QWidget* makeWires(const Model& second);
    void tryLine();

    Model first_;
    std::string path_;
    /// One for each input of the second model. An item's data is the position of an output.
    std::vector<QComboBox*> sources_;
    QCheckBox* keepsOutputs_;
    EditPreview* preview_;
};

} // namespace circlet::ports
