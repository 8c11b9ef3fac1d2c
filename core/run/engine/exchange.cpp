#include "core/run/engine/exchange.h"

#include "core/base/error.h"
#include "core/base/text.h"
#include "core/run/evaluate.h"

#include <algorithm>
#include <array>

namespace circlet::run {
namespace {

using Kind = Collective::Kind;

bool isPairwise(const Collective& collective) {
    return collective.kind == Kind::Send || collective.kind == Kind::Receive;
}

bool haveSameForm(const Array& a, const Array& b) {
    return a.type() == b.type() && a.shape() == b.shape();
}

std::string describeParameters(const Collective& collective) {
    constexpr std::array reductions{"sum", "product", "minimum", "maximum", "average"};
    switch (collective.kind) {
    case Kind::AllReduce: return reductions.at(static_cast<std::size_t>(collective.reduction));
    case Kind::AllGather: return fmt::format("{} ranks", collective.worldSize);
    case Kind::Broadcast: return fmt::format("root {}", collective.root);
    default: return fmt::format("from rank {} to {}", collective.source, collective.destination);
    }
}

Array reduced(Collective::Reduction reduction, const std::vector<Array>& parts) {
    constexpr std::array opcodes{Opcode::ADD, Opcode::MUL, Opcode::MINIMUM, Opcode::MAXIMUM, Opcode::ADD};
    const Opcode opcode = opcodes.at(static_cast<std::size_t>(reduction));
    Array total = parts.front();
    for (const Array& part : std::span(parts).subspan(1)) {
        total = evaluateOperator(opcode, {}, {&total, &part}).front();
    }
    if (reduction == Collective::Reduction::Average) {
        const Array count = Array::filled(total.type(), {}, static_cast<double>(parts.size()));
        total = evaluateOperator(Opcode::DIV, {}, {&total, &count}).front();
    }
    return total;
}

} // namespace

std::vector<Array> Exchange::meet(int rank, Request request) {
    checkRanksNamed(request);
    std::unique_lock lock(mutex_);
    Rank& self = ranks_.at(static_cast<std::size_t>(rank));
    self.waiting = std::move(request);
    advance();
    changed_.wait(lock, [&] { return !self.waiting || failure_; });
    if (self.waiting) {
        throw Cancelled();
    }
    return std::move(self.answer);
}

void Exchange::leave(int rank, const std::exception_ptr& failure) {
    const std::lock_guard lock(mutex_);
    ranks_.at(static_cast<std::size_t>(rank)).ended = true;
    failure_ = failure_ ? failure_ : failure;
    advance();
}

void Exchange::rethrowFailure() const {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
}

void Exchange::checkRanksNamed(const Request& request) const {
    const Collective& collective = request.collective;
    const std::int64_t count = std::ssize(ranks_);
    for (const std::int64_t named : {collective.root, collective.source, collective.destination}) {
        if (named < 0 || named >= count) {
            fail("it names rank {}, but the run has {}", named, counted(count, "rank"));
        }
    }
    if (collective.kind == Kind::AllGather && collective.worldSize != count) {
        fail("it gathers from {}, but the run has {}", counted(collective.worldSize, "rank"), count);
    }
}

void Exchange::advance() {
    try {
        if (!failure_) {
            std::ranges::for_each(ranks_, [this](Rank& rank) { matchPair(rank); });
            matchGroup();
        }
        const auto isStuck = [](const Rank& rank) { return rank.waiting || rank.ended; };
        if (!failure_ && std::ranges::all_of(ranks_, isStuck) && !std::ranges::all_of(ranks_, &Rank::ended)) {
            fail("the ranks are in a deadlock: {}", describeRanks());
        }
    } catch (const Error&) {
        failure_ = std::current_exception();
    }
    changed_.notify_all();
}

void Exchange::matchPair(Rank& sender) {
    if (!sender.waiting || sender.waiting->collective.kind != Kind::Send) {
        return;
    }
    const Request& sent = *sender.waiting;
    Rank& receiver = ranks_[static_cast<std::size_t>(sent.collective.destination)];
    if (!receiver.waiting || receiver.waiting->collective.kind != Kind::Receive ||
        receiver.waiting->collective.source != sent.collective.source) {
        return;
    }
    if (!haveSameForm(sent.values, receiver.waiting->values)) {
        fail("the ranks do not match: {}", describeRanks());
    }
    sender.answer = receiver.answer = {sent.values};
    sender.waiting = receiver.waiting = std::nullopt;
}

void Exchange::matchGroup() {
    std::vector<Request> requests;
    std::vector<Array> parts;
    for (const Rank& rank : ranks_) {
        if (!rank.waiting || isPairwise(rank.waiting->collective)) {
            return;
        }
        requests.push_back(*rank.waiting);
        parts.push_back(rank.waiting->values);
    }
    const Collective& collective = requests.front().collective;
    for (const Request& request : requests) {
        if (request.collective != collective || !haveSameForm(request.values, parts.front())) {
            fail("the ranks do not match: {}", describeRanks());
        }
    }
    if (collective.kind == Kind::AllReduce) {
        parts = {reduced(collective.reduction, parts)};
    } else if (collective.kind == Kind::Broadcast) {
        parts = {Array(parts[static_cast<std::size_t>(collective.root)])};
    }
    for (Rank& rank : ranks_) {
        rank.answer = parts;
        rank.waiting.reset();
    }
}

std::string Exchange::describeRanks() const {
    std::vector<std::string> states;
    for (std::size_t index = 0; index < ranks_.size(); ++index) {
        if (const std::optional<Request>& request = ranks_[index].waiting) {
            states.push_back(fmt::format("rank {} waits at {} ({}; {} {})", index, request->place,
                                         describeParameters(request->collective),
                                         nameOf(request->values.type()),
                                         formatShape(request->values.shape())));
        } else if (ranks_[index].ended) {
            states.push_back(fmt::format("rank {} has finished", index));
        }
    }
    return joined(states, "; ");
}

} // namespace circlet::run
