#include "app/cli/model_arguments.h"
#include "app/cli/target_argument.h"
#include "app/cli/terminal.h"
#include "core/base/text.h"
#include "core/edit/reference.h"
#include "core/edit/script/address.h"
#include "core/verify/minimal_model.h"
#include "core/verify/verify.h"

namespace circlet::cli {
namespace {

/// `3-10,14` within a subgraph as references. It may be references already.
std::string operatorsArgument(const Model& model, const std::string& text, int subgraph) {
    if (script::looksLikeReference(text)) {
        return objectNames(model, resolveObjects(model, text));
    }
    std::vector<OpId> operators;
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
        operators.insert(operators.end(), all.begin() + *first, all.begin() + *last + 1);
    }
    return objectNames(model, operators);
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
        const std::optional<Target> target = problem_ ? target_.get() : target_.given();
        Recipe recipe = output_.start(input_.open(), target);
        const Model part = problem_ ? showing(recipe.original, *problem_) : cut(recipe);
        recipe.model = part;
        output_.finish(recipe);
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

    Model cut(Recipe& recipe) const {
        const Model& model = recipe.original;
        if (!model.hasSubgraph(subgraph_.value_or(0))) {
            fail("there is no sg:{}", subgraph_.value_or(0));
        }
        const auto subgraph = static_cast<int>(subgraph_.value_or(0));
        const std::string part = operators_.empty()
                                     ? ends("from", model, subgraph, from_) + ends("to", model, subgraph, to_)
                                     : operatorsArgument(model, operators_, subgraph);
        Editor editor(runLines(recipe, "extract " + part + (stripWeights_ ? " strip-weights" : "")).model);
        // A model of its own takes neither the package nor the unknown fields of the file along.
        editor.setSource({});
        return editor.model();
    }

    static std::string ends(std::string_view word, const Model& model, int subgraph,
                            const std::vector<std::string>& texts) {
        const IdList<TensorId> all = model.tensors(subgraph);
        std::vector<TensorId> tensors;
        tensors.reserve(texts.size());
        for (const std::string& text : texts) {
            tensors.push_back(tensorArgument(model, text, {all.begin(), all.end()}));
        }
        return texts.empty() ? "" : fmt::format("{} {} ", word, objectNames(model, tensors));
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
