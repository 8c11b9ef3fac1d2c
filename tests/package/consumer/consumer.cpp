// Builds a graph, verifies it, runs it and saves it, through the installed API alone.
#include <circlet/circlet.h>

#include <iostream>

int main(int count, char** arguments) {
    using namespace circlet;
    if (count != 2) {
        std::cerr << "usage: consumer OUT.circle\n";
        return 2;
    }

    Builder b;
    const TensorId image = b.input("image", TensorType::FLOAT32, {1, 3, 4, 4});
    const TensorId filter = b.weights("filter", Array::filled(TensorType::FLOAT32, {2, 3, 3, 3}, 0.5));
    b.output(build::relu(b, build::conv(b, image, filter)), "features");
    const Model model = b.finish();

    const Verification verification = verify(model, Target::Luci);
    const Array features = runModel(model, {Array::filled(TensorType::FLOAT32, {1, 3, 4, 4}, 1)}).front();
    saveModel(model, arguments[1]);
    std::cout << verification.status() << '\n' << formatValues(features) << '\n';
    return verification.counts().errors == 0 && features.real(0) == 13.5 ? 0 : 1;
}
