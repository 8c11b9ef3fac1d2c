// circlet-layout: the process in which Graphviz runs. Circlet starts it and talks to it over a socket.
#include "app/layout/dot.h"
#include "core/layout/worker.h"

#include <unistd.h>

#include <cstdio>
#include <exception>

using namespace circlet::layout;

int main() {
    if (isatty(STDIN_FILENO) != 0) {
        std::fputs("circlet-layout is a part of Circlet, which starts it by itself\n", stderr);
        return 2;
    }
    try {
        loadDot();
        serve([](const Message& question) { return encode(placeWithDot(decodeTask(question))); });
    } catch (const std::exception& error) {
        std::fprintf(stderr, "circlet-layout: %s\n", error.what());
        return 1;
    }
    return 0;
}
