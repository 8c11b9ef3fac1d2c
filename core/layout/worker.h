// Graphviz is not thread-safe, cannot be cancelled and may call exit, so it runs in processes of its own.
#pragma once

#include "core/base/progress.h"
#include "core/layout/task.h"

#include <chrono>
#include <string>

namespace circlet::layout {

/// `circlet-layout` beside the running program, or else in ../libexec/circlet.
std::string defaultWorkerPath();

/// A process that answers one message at a time. Destroying this kills it.
class Worker {
public:
    /// Throws an `Error` if the program cannot be started.
    explicit Worker(const std::string& program);
    ~Worker();
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// Throws an `Error` if the process ends or takes too long, or `Cancelled`. It is of no use after either.
    Message ask(const Message& question, std::chrono::milliseconds timeout, const Progress& progress);
    /// Graphviz 2.42 marks visited nodes with a static 8-bit counter, up to three counts for each layout,
    /// and can crash when that wraps round. So a process is replaced long before.
    bool isWornOut() const { return questions_ >= 50; }

private:
    int process_ = -1;
    int socket_ = -1;
    int questions_ = 0;
};

/// The other end: answers the messages on standard input until it is closed.
void serve(Message (*answer)(const Message&));

} // namespace circlet::layout
