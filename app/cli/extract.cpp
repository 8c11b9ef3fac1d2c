#include "core/edit/extract.h"

#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/tensor_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/reference.h"
#include "core/edit/script/address.h"
#include "core/verify/minimal_model.h"
#include "core/verify/verify.h"

namespace circlet::cli {
namespace {

/// `3-10,14` within a subgraph, or references as in a script.
std::vector<OpId> operatorsArgument(const Model& model, const std::string& text, int subgraph) {
    std::vector<OpId> ids;
    if (script::looksLikeReference(text)) {
        for (const Object& object : resolveObjects(model, text)) {
            ids.push_back(script::operatorOf(model, {.object = object}));
        }
        return ids;
    }
    const IdList<OpId> all = model.operators(subgraph);
    for (const std::string_view range : split(text, ',')) {
        const std::vector<std::string_view> ends = split(range, '-');
        const std::optional<std::int64_t> first = ends.empty() ? std::nullopt : parseInteger(ends.front());
        const std::optional<std::int64_t> last = ends.empty() ? std::nullopt : parseInteger(ends.back());
        if (ends.size() > 2 || !first || !last || *first > *last) {
            fail<UsageError>("--ops takes indices and ranges such as 3-10,14, not {}", inQuotes(range));
        }
        if (*last >= std::ssize(all)) {
            fail("there is no op:{}: sg:{} has {}", *last, subgraph, counted(std::ssize(all), "operator"));
        }
        ids.insert(ids.end(), all.begin() + *first, all.begin() + *last + 1);
    }
    return ids;
}

class Extract : public Command {
public:
    void declare(Arguments& arguments) override {
        input_.declare(arguments);
        output_.declare(arguments);
        arguments.optional("--ops", operators_, "Operators by index, as in 3-10,14, or ops(QUERY)");
        arguments.optional("--from", from_, "Tensors that become the inputs, by name or index");
        arguments.optional("--to", to_, "Tensors that become the outputs");
        arguments.optional("--subgraph", subgraph_, "The subgraph that indices refer to (default: 0)");
        arguments.optional("--problem", problem_,
                           "The smallest model that shows this problem of verify's, from 1");
        target_.declare(arguments, "luci with --problem, and otherwise the reader of what is written");
        arguments.flag("--strip-weights", stripWeights_, "Leave the learned values out");
    }

    Status run() override {
        const bool byTensors = !from_.empty() || !to_.empty();
        if ((operators_.empty() ? 0 : 1) + (byTensors ? 1 : 0) + (problem_ ? 1 : 0) != 1) {
            fail<UsageError>("give one of --ops, --from and --to, or --problem");
        }
        const Model model = input_.open();
        const Model part = problem_ ? showing(model, *problem_) : cut(model);
        output_.save(model, part, problem_ ? target_.get() : target_.given());
        if (part.subgraphCount() > 0) {
            printLine(fmt::format("{}, {}, {}",
                                  counted(static_cast<std::int64_t>(part.operatorCount()), "operator"),
                                  counted(std::ssize(part.subgraph(0).inputs), "input"),
                                  counted(std::ssize(part.subgraph(0).outputs), "output")));
        }
        return Status::Success;
    }

private:
    Model showing(const Model& model, std::int64_t number) const {
        const Verification verification = verify(model, target_.get());
        const std::vector<Diagnostic>& problems = verification.diagnostics();
        if (number < 1 || number > std::ssize(problems)) {
            fail("there is no problem {}: verify lists {}, counted from 1", number, problems.size());
        }
        const Diagnostic& problem = problems[static_cast<std::size_t>(number - 1)];
        Model smallest = smallestModelShowing(model, problem, target_.get(), !stripWeights_);
        printLine(fmt::format("shows {}[{}]: {}", nameOf(problem.severity), problem.code, problem.message));
        return smallest;
    }

    Model cut(const Model& model) const {
        if (!model.hasSubgraph(subgraph_.value_or(0))) {
            fail("there is no sg:{}", subgraph_.value_or(0));
        }
        const auto subgraph = static_cast<int>(subgraph_.value_or(0));
        const GraphPart part =
            operators_.empty()
                ? partBetween(model, tensors(model, subgraph, from_), tensors(model, subgraph, to_))
                : partOf(model, operatorsArgument(model, operators_, subgraph));
        Editor editor(extractPart(model, part));
        if (stripWeights_) {
            stripWeights(editor, Stripping::ToInputs);
        }
        return editor.model();
    }

    static std::vector<TensorId> tensors(const Model& model, int subgraph,
                                         const std::vector<std::string>& texts) {
        const IdList<TensorId> all = model.tensors(subgraph);
        std::vector<TensorId> ids;
        ids.reserve(texts.size());
        for (const std::string& text : texts) {
            ids.push_back(tensorArgument(model, text, {all.begin(), all.end()}));
        }
        return ids;
    }

    ModelInput input_;
    ModelOutput output_;
    std::string operators_;
    std::vector<std::string> from_;
    std::vector<std::string> to_;
    std::optional<std::int64_t> subgraph_;
    std::optional<std::int64_t> problem_;
    TargetArgument target_;
    bool stripWeights_ = false;
};

const Registration<Extract> extractRegistration("extract", "Save a part of a model as a model of its own");

} // namespace
} // namespace circlet::cli
