#pragma once

#include "core/model/array.h"
#include "core/ops/collectives.h"

#include <condition_variable>
#include <exception>
#include <mutex>

namespace circlet::run {

/// Where the ranks of a distributed run meet, each on a thread of its own. Every operation blocks until
/// its partners have come. Since the exchange knows who waits for what, it fails instead of hanging.
class Exchange {
public:
    explicit Exchange(std::size_t rankCount) : ranks_(rankCount) {}

    struct Request {
        Collective collective;
        /// What is given; for Receive, zeros of the type and shape that are expected.
        Array values;
        /// The operator, for messages.
        std::string place;
    };

    /// The operator's outputs. Throws `Cancelled` once the run has failed, here or on another rank.
    std::vector<Array> meet(int rank, Request request);
    /// A rank has ended, with the exception that ended it or without.
    void leave(int rank, const std::exception_ptr& failure);
    /// Throws the first failure, if there was one.
    void rethrowFailure() const;

private:
    struct Rank {
        std::optional<Request> waiting;
        std::vector<Array> answer;
        bool ended = false;
    };

    void checkRanksNamed(const Request& request) const;
    void advance();
    void matchPair(Rank& sender);
    void matchGroup();
    std::string describeRanks() const;

    std::mutex mutex_;
    std::condition_variable changed_;
    std::vector<Rank> ranks_;
    std::exception_ptr failure_;
};

} // namespace circlet::run
