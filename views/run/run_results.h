#pragma once

#include "core/model/object.h"
#include "core/scene/coloring.h"
#include "views/run/run_request.h"

#include <QSplitter>

namespace circlet {

class RowList;

enum class RunOverlay : std::uint8_t { None, Time, Range, Saturation };

scene::Coloring runOverlay(const RunReport& report, RunOverlay kind);
/// "12.3 ms", "40 µs"
QString formatSeconds(double seconds);

/// The inputs and outputs of a run, beside its operators.
class RunResults : public QSplitter {
    Q_OBJECT

public:
    explicit RunResults(QWidget* parent = nullptr);

    /// Of a run that succeeded.
    void showReport(const std::shared_ptr<const RunReport>& report);
    void markOperator(OpId op);

signals:
    /// Both name objects of the model that ran.
    void objectChosen(const circlet::Object& object);
    void tensorOpened(circlet::TensorId tensor);

private:
    TensorId tensorAt(int row) const;
    OpId operatorAt(int row) const { return report_->operators[static_cast<std::size_t>(row)].op; }

    RowList* ports_;
    RowList* operators_;
    std::shared_ptr<const RunReport> report_;
};

} // namespace circlet
