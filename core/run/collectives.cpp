#include "core/run/collectives.h"

#include "core/run/engine/exchange.h"
#include "core/run/engine/session.h"

#include <thread>

namespace circlet {
namespace {

template <class Action>
void atRank(std::size_t rank, Action action) {
    try {
        action();
    } catch (const FileError&) {
        throw;
    } catch (const Error& error) {
        fail("rank {}: {}", rank, error.what());
    }
}

void runRank(run::Session& session, const std::vector<Array>& inputs, RunResult& result) {
    std::exception_ptr failure;
    try {
        atRank(static_cast<std::size_t>(session.rank()), [&] { result = session.run(inputs); });
    } catch (...) {
        failure = std::current_exception();
    }
    session.exchange()->leave(session.rank(), failure);
}

} // namespace

std::vector<RunResult> runRanks(const std::vector<RankRun>& ranks, const RunOptions& options) {
    RunOptions each = options;
    // The ranks themselves keep the cores busy.
    each.threads = options.threads > 0 ? options.threads : 1;
    run::Exchange exchange(ranks.size());
    std::vector<std::unique_ptr<run::Session>> sessions(ranks.size());
    for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
        atRank(rank, [&] {
            const Model& model = ranks[rank].model;
            sessions[rank] = std::make_unique<run::Session>(model, EntryPoint::ofSubgraph(model), each,
                                                            &exchange, static_cast<int>(rank));
        });
    }
    std::vector<RunResult> results(ranks.size());
    {
        std::vector<std::jthread> threads;
        for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
            try {
                threads.emplace_back(
                    [&, rank] { runRank(*sessions[rank], ranks[rank].inputs, results[rank]); });
            } catch (const std::system_error& error) {
                // The ranks that did start must not wait for this one.
                const Error failure(fmt::format("rank {} got no thread: {}", rank, error.what()));
                exchange.leave(static_cast<int>(rank), std::make_exception_ptr(failure));
            }
        }
    }
    exchange.rethrowFailure();
    return results;
}

} // namespace circlet
