#pragma once

#include "core/model/parts.h"

#include <QWidget>

#include <functional>

class QCheckBox;
class QLabel;

namespace circlet {

class BarPlot;
class CopyingTable;
struct PastedCell;

/// A tensor's scales and zero points, a row for each channel, beside a plot of the scales.
class ScalesView : public QWidget {
    Q_OBJECT

public:
    /// Runs `set TENSOR.` followed by this text, or throws an `Error`.
    using Setter = std::function<void(const std::string& assignment)>;

    explicit ScalesView(QWidget* parent = nullptr);

    /// The tensor must have scales. Without a setter they cannot be edited.
    void setTensor(const Tensor& tensor, bool isConstant, Setter setter);

private:
    class Channels;
    void commit(const std::vector<PastedCell>& cells);
    void showFailure(const QString& text);

    Setter setter_;
    Channels* channels_;
    CopyingTable* table_;
    BarPlot* plot_;
    QLabel* summary_;
    QCheckBox* keepsValues_;
    QLabel* failure_;
};

} // namespace circlet
