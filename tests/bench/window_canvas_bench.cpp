// The real window, offscreen and at 1600 by 1000 pixels: opening, frames and edits.
#include "app/gui/settings.h"
#include "app/gui/workbench.h"
#include "core/base/error.h"
#include "core/builder/samples.h"
#include "core/formats/model_file.h"
#include "tests/bench/measure.h"
#include "tests/support/corpus.h"
#include "tests/support/paths.h"
#include "tests/support/process.h"
#include "tests/support/scratch.h"
#include "views/canvas/graph_view.h"
#include "views/canvas/parts.h"
#include "views/document.h"
#include "views/text.h"

#include <QApplication>
#include <QMainWindow>

#include <benchmark/benchmark.h>

#include <filesystem>

namespace {

using namespace circlet;
using namespace circlet::test;

const test::Scratch& scratch() {
    static const test::Scratch folder;
    return folder;
}

void startApplication() {
    if (QApplication::instance() == nullptr) {
        static int argumentCount = 0;
        qputenv("QT_QPA_PLATFORM", "offscreen");
        qputenv("XDG_STATE_HOME", scratch().path().c_str());
        qputenv("XDG_DATA_HOME", scratch().path().c_str());
        qInstallMessageHandler([](QtMsgType, const QMessageLogContext&, const QString&) {});
        new QApplication(argumentCount, nullptr);
        settings::initialize(fromPath(scratch().path()));
        Theme::instance().apply(Theme::Mode::Light);
    }
}

class Window {
public:
    Window() {
        startApplication();
        workbench_ = std::make_unique<Workbench>();
        workbench_->window()->resize(1600, 1000);
        workbench_->window()->show();
        Jobs::instance().waitUntilIdle();
    }

    GraphView& view() const { return *workbench_->graphView(); }

    /// Until the layout is complete and painted. Verification runs meanwhile, and is not waited for.
    void open(const std::string& path) const {
        workbench_->openFile(fromPath(path));
        drawWhen([&] { return workbench_->graphView() != nullptr && view().parts().source.isSettled(); });
    }

    void setGrouping(scene::Grouping grouping) const {
        view().parts().presentation.setGrouping(grouping);
        drawWhen([&] { return view().parts().source.isSettled(); });
    }

    void edit(const std::string& line) const {
        view().document().apply({line});
        drawWhen([&] { return view().parts().source.isCurrent() && view().document().isVerified(); });
    }

    void settle() const {
        drawWhen([&] { return view().parts().source.isSettled(); });
    }

private:
    void drawWhen(const std::function<bool()>& done) const {
        while (!done()) {
            if (Jobs::instance().running().empty()) {
                fail("the window has stopped working before the graph was drawn");
            }
            QApplication::processEvents(QEventLoop::WaitForMoreEvents);
        }
        view().viewport()->repaint();
    }

    std::unique_ptr<Workbench> workbench_;
};

std::string transformerFile(std::int64_t operators) {
    std::string path = scratch().path(fmt::format("transformer{}.circle", operators));
    if (!std::filesystem::exists(path)) {
        saveModel(sampleTransformer(operators), path);
    }
    return path;
}

/// Each file in a new window. The time is that of the slowest, which the label names.
void openCorpus(benchmark::State& state, const std::string& folder, const std::string& ending) {
    if (!test::hasCorpus()) {
        state.SkipWithError("../shared/corpus is absent");
        return;
    }
    for ([[maybe_unused]] const auto iteration : state) {
        std::pair<double, std::string> slowest;
        double slowestUnfolded = 0;
        for (std::filesystem::path name : test::corpusFiles(folder, ending)) {
            name = name.extension() == ".zst" ? name.stem() : name.filename();
            const std::string path = test::corpusPath(folder / name);
            const Window window;
            const double opening = millisecondsOf([&] { window.open(path); });
            slowest = std::max(slowest, {opening, name});
            const double unfolding = millisecondsOf([&] { window.setGrouping(scene::Grouping::None); });
            slowestUnfolded = std::max(slowestUnfolded, opening + unfolding);
        }
        state.SetIterationTime(slowest.first / 1000);
        state.SetLabel(slowest.second);
        state.counters["and_unfolded_ms"] = slowestUnfolded;
    }
}

/// The whole program, from its start until it has drawn and verified a model, saved a picture and ended.
void launch(benchmark::State& state) {
    const std::string model = scratch().path("mobilenet.circle");
    saveModel(sampleMobileNet(), model);
    qputenv("QT_QPA_PLATFORM", "offscreen");
    for ([[maybe_unused]] const auto iteration : state) {
        if (runProgram(programPath("circlet"), {model, "--screenshot", scratch().path("launch.bmp")})
                .status != 0) {
            state.SkipWithError("circlet has failed");
        }
    }
}

void openTransformer(benchmark::State& state) {
    const std::string path = transformerFile(state.range(0));
    for ([[maybe_unused]] const auto iteration : state) {
        const Window window;
        forgetPeakMemory();
        state.SetIterationTime(millisecondsOf([&] { window.open(path); }) / 1000);
        Jobs::instance().waitUntilIdle();
        state.counters["peak_MiB"] = peakMebibytes();
        state.counters["unfold_ms"] = millisecondsOf([&] { window.setGrouping(scene::Grouping::None); });
        state.counters["unfolded_peak_MiB"] = peakMebibytes();
    }
}

/// The transformer with no groups, seen at its middle. It lasts until the program ends.
const Window& unfoldedTransformer() {
    static const Window* const window = [] {
        const auto* made = new Window;
        made->open(transformerFile(100'000));
        made->setGrouping(scene::Grouping::None);
        made->view().document().reveal(Object::of(made->view().document().model().operators(0)[50'000]));
        Jobs::instance().waitUntilIdle();
        return made;
    }();
    return *window;
}

/// While scrolling, with the minimap. The zoom is in thousandths; 0 is as far out as it goes.
void frameAt100k(benchmark::State& state) {
    const GraphView& view = unfoldedTransformer().view();
    canvas::Camera& camera = view.parts().camera;
    const scene::Scene& scene = *view.parts().scene();
    camera.centerOn(scene.rectOf(50'000).center(), static_cast<double>(state.range(0)) / 1000);
    for ([[maybe_unused]] const auto iteration : state) {
        camera.pan({0, state.range(0) == 0 ? 0.0 : -37.0});
        view.viewport()->repaint();
    }
}

/// Until the card is painted anew and the problems are known.
void optionEditAt100k(benchmark::State& state, const char* field, std::array<const char*, 2> values) {
    const Window& window = unfoldedTransformer();
    const Model& model = window.view().document().model();
    std::size_t index = 50'000;
    while (model.opcode(model.operators(0)[index]) != Opcode::FULLY_CONNECTED) {
        ++index;
    }
    window.view().reveal(Object::of(model.operators(0)[index]));
    std::size_t edits = 0;
    double settling = 0;
    for ([[maybe_unused]] const auto iteration : state) {
        const std::string line = fmt::format("set op:{}.{} {}", index, field, values[edits++ % 2]);
        const double showing = millisecondsOf([&] { window.edit(line); });
        state.SetIterationTime(showing / 1000);
        settling += showing + millisecondsOf([&] { window.settle(); });
    }
    state.counters["until_layout_settles_ms"] = {settling, benchmark::Counter::kAvgIterations};
}

/// With all that the panels do about it.
void selectAllAt100k(benchmark::State& state) {
    const GraphView& view = unfoldedTransformer().view();
    std::vector<Object> all;
    for (const OpId id : view.document().model().operators(0)) {
        all.push_back(Object::of(id));
    }
    for ([[maybe_unused]] const auto iteration : state) {
        state.SetIterationTime(millisecondsOf([&] {
                                   view.document().select(all);
                                   Jobs::instance().waitUntilIdle();
                               }) /
                               1000);
    }
    view.parts().camera.centerOn(view.parts().scene()->rectOf(50'000).center(), scene::leastZoomForText);
    state.counters["frame_ms"] = millisecondsOf([&] { view.viewport()->repaint(); });
    view.document().clearSelection();
}

void sixTimes(benchmark::internal::Benchmark* benchmark) {
    benchmark->Iterations(6)->UseManualTime()->Unit(benchmark::kMillisecond);
}

void timedOnce(benchmark::internal::Benchmark* benchmark) {
    benchmark->Iterations(1)->UseManualTime()->Unit(benchmark::kMillisecond);
}

BENCHMARK(launch)->Iterations(10)->UseRealTime()->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(openCorpus, networks, "networks", ".circle")->Apply(timedOnce);
BENCHMARK_CAPTURE(openCorpus, large, "large", ".circle.zst")->Apply(timedOnce);
BENCHMARK(openTransformer)->Arg(100'000)->Apply(timedOnce);
BENCHMARK(frameAt100k)
    ->ArgsProduct({{0, 1, 10, 30, 100, 200, 400, 1000, 4000}})
    ->Iterations(20)
    ->UseRealTime()
    ->Unit(benchmark::kMillisecond);
BENCHMARK_CAPTURE(optionEditAt100k, same_card, "asymmetric_quantize_inputs", {"true", "false"})
    ->Apply(sixTimes);
BENCHMARK_CAPTURE(optionEditAt100k, wider_card, "fused_activation_function", {"RELU6", "NONE"})
    ->Apply(sixTimes);
BENCHMARK(selectAllAt100k)->Apply(timedOnce);
// Last, since the allocator keeps much of its memory.
BENCHMARK(openTransformer)->Arg(1'000'000)->Apply(timedOnce);

} // namespace
