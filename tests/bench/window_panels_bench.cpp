// The search box, the outline and the inspector in the real window, offscreen, on 100,000 operators.
#include "app/gui/settings.h"
#include "app/gui/workbench.h"
#include "core/builder/samples.h"
#include "tests/support/scratch.h"
#include "views/document.h"
#include "views/search/search_box.h"
#include "views/text.h"

#include <QApplication>
#include <QMainWindow>

#include <benchmark/benchmark.h>

namespace {

using namespace circlet;

Workbench* openLargeTransformer() {
    static const test::Scratch home;
    static int argumentCount = 0;
    qputenv("QT_QPA_PLATFORM", "offscreen");
    qputenv("XDG_STATE_HOME", home.path().c_str());
    qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString&) {});
    new QApplication(argumentCount, nullptr);
    settings::initialize(fromPath(home.path()));
    Theme::instance().apply(Theme::Mode::Light);
    auto* workbench = new Workbench;
    workbench->window()->setWindowState(Qt::WindowNoState);
    workbench->window()->resize(1600, 1000);
    workbench->window()->show();
    workbench->openModel(sampleTransformer(100'000), "transformer");
    Jobs::instance().waitUntilIdle();
    return workbench;
}

/// It lasts until the program ends.
Workbench& largeWindow() {
    static Workbench* const workbench = openLargeTransformer();
    return *workbench;
}

/// From a change of the text to the painted list.
void searchInWindow(benchmark::State& state, const QString& query) {
    auto* box = largeWindow().window()->findChild<SearchBox*>();
    box->begin();
    for ([[maybe_unused]] const auto iteration : state) {
        box->clear();
        box->setText(query);
        Jobs::instance().waitUntilIdle();
    }
    state.counters["matches"] = box->results().count;
    box->clearFocus();
}

/// Until the outline and the inspector show it.
void selectOneOperator(benchmark::State& state) {
    Document& document = *largeWindow().document();
    const IdList<OpId> operators = document.model().operators(0);
    std::size_t index = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        index = (index + 4999) % operators.size();
        document.select(Object::of(operators[index]));
        Jobs::instance().waitUntilIdle();
    }
}

void selectEveryOperator(benchmark::State& state) {
    Document& document = *largeWindow().document();
    const std::vector<Object> all = resolveObjects(document.model(), "ops(/./)");
    for ([[maybe_unused]] const auto iteration : state) {
        document.clearSelection();
        document.select(all);
        Jobs::instance().waitUntilIdle();
    }
    document.clearSelection();
}

void tenRounds(benchmark::internal::Benchmark* benchmark) {
    benchmark->Iterations(10)->UseRealTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK_CAPTURE(searchInWindow, one_letter, "a")->Apply(tenRounds);
BENCHMARK_CAPTURE(searchInWindow, name, "layers/77/attention")->Apply(tenRounds);
BENCHMARK_CAPTURE(searchInWindow, type, "type:SOFTMAX")->Apply(tenRounds);
BENCHMARK(selectOneOperator)->Apply(tenRounds);
BENCHMARK(selectEveryOperator)->Apply(tenRounds);

} // namespace
