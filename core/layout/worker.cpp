#include "core/layout/worker.h"

#include "core/base/error.h"
#include "core/base/platform.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <system_error>

namespace circlet::layout {
namespace {

constexpr std::int32_t longestMessage = 1 << 26;
constexpr int pollMilliseconds = 20;

/// Messages over a socket. `whileWaiting` may throw to give up; without it, waiting has no end.
class Channel {
public:
    explicit Channel(int socket, std::function<void()> whileWaiting = {})
        : socket_(socket), whileWaiting_(std::move(whileWaiting)) {}

    bool write(Message message) const {
        message.insert(message.begin(), countOf(message));
        return transfer(std::as_writable_bytes(std::span(message)), POLLOUT);
    }

    /// Nothing once the other end has gone.
    std::optional<Message> read() const {
        std::int32_t length = 0;
        if (!transfer(std::as_writable_bytes(std::span(&length, 1)), POLLIN) || length < 0 ||
            length > longestMessage) {
            return std::nullopt;
        }
        Message message(length);
        if (!transfer(std::as_writable_bytes(std::span(message)), POLLIN)) {
            return std::nullopt;
        }
        return message;
    }

private:
    bool transfer(std::span<std::byte> bytes, short direction) const {
        while (!bytes.empty()) {
            pollfd wanted{.fd = socket_, .events = direction};
            if (poll(&wanted, 1, whileWaiting_ ? pollMilliseconds : -1) <= 0) {
                if (whileWaiting_) {
                    whileWaiting_();
                }
                continue;
            }
            const ssize_t moved =
                direction == POLLIN ? recv(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT)
                                    : send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
            if (moved > 0) {
                bytes = bytes.subspan(moved);
            } else if (moved == 0 || (errno != EINTR && errno != EAGAIN)) {
                return false;
            }
        }
        return true;
    }

    int socket_;
    std::function<void()> whileWaiting_;
};

/// Returns an error number.
int spawnOnSocket(std::string program, int socket, pid_t& process) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    // What Graphviz prints must not end up in a command's output.
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    const std::array<char*, 2> arguments{program.data(), nullptr};
    const int error = posix_spawn(&process, program.c_str(), &actions, nullptr, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    return error;
}

} // namespace

std::string defaultWorkerPath() {
    std::error_code ignored;
    const auto folder = platform::programPath().parent_path();
    const auto beside = folder / "circlet-layout";
    return std::filesystem::exists(beside, ignored) ? beside
                                                    : folder.parent_path() / "libexec/circlet/circlet-layout";
}

Worker::Worker(const std::string& program) {
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        fail("cannot start {}: {}", program, std::generic_category().message(errno));
    }
    const int error = spawnOnSocket(program, ends[1], process_);
    close(ends[1]);
    if (error != 0) {
        close(ends[0]);
        fail("cannot start {}: {}", program, std::generic_category().message(error));
    }
    socket_ = ends[0];
}

Worker::~Worker() {
    close(socket_);
    kill(process_, SIGKILL);
    while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
    }
}

Message Worker::ask(const Message& question, std::chrono::milliseconds timeout, const Progress& progress) {
    ++questions_;
    const auto deadline = std::chrono::steady_clock::now() + timeout;
    const Channel channel(socket_, [&] {
        progress.checkCancelled();
        if (std::chrono::steady_clock::now() > deadline) {
            fail("Graphviz took more than {} s", std::chrono::duration<double>(timeout).count());
        }
    });
    std::optional<Message> answer = channel.write(question) ? channel.read() : std::nullopt;
    if (!answer) {
        fail("Graphviz stopped without an answer");
    }
    return std::move(*answer);
}

void serve(Message (*answer)(const Message&)) {
    const Channel channel(STDIN_FILENO);
    while (const std::optional<Message> question = channel.read()) {
        if (!channel.write(answer(*question))) {
            return;
        }
    }
}

} // namespace circlet::layout
