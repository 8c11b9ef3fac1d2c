// Opening and saving a model of 3 GiB.
#include "core/builder/builder.h"
#include "core/formats/model_file.h"
#include "tests/bench/measure.h"
#include "tests/support/scratch.h"

#include <benchmark/benchmark.h>
#include <fcntl.h>
#include <unistd.h>

#include <filesystem>
#include <random>

namespace circlet {
namespace {

using test::secondsOf;

/// 192 layers with 16 MiB of weights each.
Model threeGibibyteModel() {
    constexpr std::int64_t width = 2048;
    Block weights = Block::uninitialized(width * width * sizeof(float));
    std::ranges::generate(weights.mutableBytes(), [random = std::minstd_rand()]() mutable {
        return static_cast<std::uint8_t>(random());
    });
    Builder builder;
    TensorId x = builder.input("x", TensorType::FLOAT32, {1, width});
    for (int layer = 0; layer < 192; ++layer) {
        const TensorId filter =
            builder.weights(fmt::format("w{}", layer), TensorType::FLOAT32, {width, width}, Bytes(weights));
        x = builder.add(Opcode::FULLY_CONNECTED, {x, filter, TensorId::none()});
    }
    builder.output(x);
    return builder.finish();
}

Model withFirstTensorRenamed(const Model& model) {
    Editor editor(model);
    editor.changeTensor(model.tensors(0)[0], [](Tensor& tensor) { tensor.name += " renamed"; });
    return editor.model();
}

/// A save does this too, so that a power cut leaves the old file or the new one.
void waitForDisk(const std::string& path) {
    const int descriptor = ::open(path.c_str(), O_RDONLY);
    ::fsync(descriptor);
    ::close(descriptor);
}

void threeGibibytes(benchmark::State& state) {
    const test::Scratch scratch;
    const std::string path = scratch.path("large.circle");
    const std::string other = scratch.path("other.circle");
    saveModel(threeGibibyteModel(), path);
    Model model;
    for ([[maybe_unused]] auto iteration : state) {
        model = loadModel(path);
    }
    state.counters["file_GiB"] = static_cast<double>(fileFacts(model)->size) / (1 << 30);
    state.counters["private_MiB"] = test::privateMebibytes();
    const double copyToCache = secondsOf([&] { std::filesystem::copy_file(path, other); });
    const double copy = copyToCache + secondsOf([&] { waitForDisk(other); });
    std::filesystem::remove(other);
    const double save = secondsOf([&] { saveModel(withFirstTensorRenamed(model), other); });
    state.counters["copy_to_cache_s"] = copyToCache;
    state.counters["copy_s"] = copy;
    state.counters["edited_save_s"] = save;
    state.counters["save_to_copy"] = save / copy;
}
BENCHMARK(threeGibibytes)->Name("files/open_3GiB")->Iterations(1)->Unit(benchmark::kMillisecond);

} // namespace
} // namespace circlet
