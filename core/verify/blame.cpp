// A stop of the importer is mostly another view of a problem that the rules have found, so each goes under
// the first of these: the operator where the importer's shapes parted from the true ones, if it misled this
// one; the root at its tensor, its operator or their neighbours; an earlier stop at the same place. Only a
// stop that none of them explains, or that would outlast their repair, becomes a root of its own.
#include "core/verify/blame.h"

#include "core/findings/problems.h"
#include "core/importer/converter.h"
#include "core/importer/table.h"

#include <map>

namespace circlet::verifier::importer {
namespace {

std::string whatHappens(const Stop& stop) {
    if (stop.failure == Failure::Crash) {
        return stop.message.empty() ? "crashes" : fmt::format("crashes ({})", stop.message);
    }
    if (stop.message.empty()) {
        return stop.failure == Failure::Assertion ? "fails an assertion" : "stops";
    }
    return fmt::format("stops with \"{}\"", stop.message);
}

/// A size that it gets wrong, not merely one that it fixes at 1 or that the file left out.
bool isAlarming(const Tensor& tensor, const Divergence& divergence) {
    const auto isZeroed = [](std::int64_t believed, std::int64_t stored) {
        return believed == 0 && stored == dynamicDim;
    };
    const Shape stored = shapeOf(tensor);
    if (divergence.contradicts) {
        return !stored.empty();
    }
    return !std::ranges::equal(divergence.shape, stored, std::not_fn(isZeroed));
}

class Blamer {
public:
    Blamer(const Model& model, const Divergences& divergences, Causes& causes)
        : model_(model), divergences_(divergences), causes_(causes) {
        for (std::size_t root = 0; root < causes.roots.size(); ++root) {
            const Diagnostic& diagnostic = causes.roots[root];
            if (diagnostic.isWrongForEverybody() && !diagnostic.place.op.valid() &&
                !diagnostic.place.tensor.valid()) {
                modelErrors_.emplace(std::pair(diagnostic.place.subgraph, diagnostic.place.field), root);
            }
            if (diagnostic.code == Code::SIGNATURE) {
                modelErrors_.emplace(std::pair(diagnostic.place.subgraph, std::string(signaturesField)),
                                     root);
            }
        }
    }

    std::size_t rootOf(const Stop& stop) {
        const Place& place = stop.diagnostic.place;
        if (stop.cause.valid()) {
            const std::size_t root = rootOfParting(stop.cause, Severity::Error);
            if (stop.cause != place.op && followed_.insert(place.op).second) {
                causes_.add(stop.diagnostic, root);
            }
            return root;
        }
        if (const Root root = standsAlone(stop) ? ownRoot(stop) : knownRoot(stop)) {
            return *root;
        }
        const std::size_t root = causes_.add(stop.diagnostic);
        limits_.emplace(keyOf(stop), root);
        if (place.op.valid()) {
            limitOfOperator_.emplace(place.op, root);
        }
        return root;
    }

    void warnOfPartings() {
        std::map<std::pair<int, std::int64_t>, OpId> partings;
        for (const auto& [id, divergence] : divergences_) {
            if (divergence.cause == model_.producer(id) && isAlarming(model_.tensor(id), divergence)) {
                partings.emplace(positionOf(model_, divergence.cause), divergence.cause);
            }
        }
        for (const auto& parting : partings) {
            rootOfParting(parting.second, Severity::Warning);
        }
    }

private:
    using Key = std::tuple<int, OpId, TensorId, std::string>;

    static Key keyOf(const Stop& stop) {
        const Place& place = stop.diagnostic.place;
        return {place.subgraph, place.op, place.tensor,
                place.op.valid() ? stop.diagnostic.code : place.field};
    }

    /// A limit that would remain if everything else about the operator were mended.
    bool standsAlone(const Stop& stop) const {
        const Diagnostic& diagnostic = stop.diagnostic;
        const Tensor* tensor = model_.findTensor(diagnostic.place.tensor);
        if (tensor == nullptr || causes_.find(diagnostic.place.tensor)) {
            return false;
        }
        if (const Root root = causes_.find(diagnostic.place.op)) {
            const Place& other = causes_.roots[*root].place;
            if (other.op != diagnostic.place.op || other.input < 0 || other.input == diagnostic.place.input) {
                return false;
            }
        }
        return diagnostic.code == Code::TARGET_CONSTANT ||
               (diagnostic.code == Code::TARGET_INDEX_TYPE && tensor->type == TensorType::INT64);
    }

    Root ownRoot(const Stop& stop) const { return lookUp(limits_, keyOf(stop)); }

    Root knownRoot(const Stop& stop) const {
        const Place& place = stop.diagnostic.place;
        if (const Root root = causes_.find(place.tensor)) {
            return root;
        }
        if (place.op.valid()) {
            return rootAt(place.op);
        }
        if (const Root error = lookUp(modelErrors_, {place.subgraph, place.field});
            error && !place.tensor.valid()) {
            return error;
        }
        const std::span<const Use> readers = model_.consumers(place.tensor);
        const Root ofReader = readers.size() == 1 ? causes_.find(readers[0].op) : std::nullopt;
        return ofReader && causes_.roots[*ofReader].place.tensor == place.tensor ? ofReader : ownRoot(stop);
    }

    Root rootAt(OpId id) const {
        if (const Root root = causes_.find(id)) {
            return root;
        }
        const Operator& op = model_.op(id);
        for (const auto* tensors : {&op.inputs, &op.outputs}) {
            for (const TensorId tensor : *tensors) {
                const Root root = causes_.find(tensor);
                if (root && !hasTrait(causes_.roots[*root], CodeTrait::OnlyQuantization)) {
                    return root;
                }
            }
        }
        return lookUp(limitOfOperator_, id);
    }

    std::size_t rootOfParting(OpId id, Severity severity) {
        if (const Root root = rootAt(id)) {
            return *root;
        }
        const std::size_t root = causes_.add(describeParting(id, severity));
        limitOfOperator_.emplace(id, root);
        return root;
    }

    Diagnostic describeParting(OpId id, Severity severity) const {
        const std::vector<TensorId>& outputs = model_.op(id).outputs;
        const auto weight = [&](TensorId output) {
            const auto divergence = divergences_.find(output);
            return divergence == divergences_.end() ? 0
                                                    : 1 + static_cast<int>(divergence->second.contradicts);
        };
        const auto output = std::ranges::max_element(outputs, {}, weight);
        const Tensor& tensor = model_.tensor(*output);
        const Divergence& divergence = divergences_.at(*output);
        const bool typeDiffers = divergence.type != typeFrom(tensor.type);
        Diagnostic diagnostic{.code = nameOf(Code::IMPORTER_SHAPE),
                              .severity = severity,
                              .target = Target::Luci,
                              .place = placeOfOutput(model_, id, std::size_t(output - outputs.begin())),
                              .found = typeDiffers ? nameOf(divergence.type) : formatShape(divergence.shape),
                              .expected = typeDiffers ? nameOf(tensor.type) : formatShape(tensor.dims())};
        diagnostic.message =
            fmt::format("the output of {} is {}, but ONE's importer has a rule of its own and infers {}",
                        typeLabelOf(model_, id), diagnostic.expected, diagnostic.found);
        return diagnostic;
    }

    const Model& model_;
    const Divergences& divergences_;
    Causes& causes_;
    std::map<std::pair<int, std::string>, std::size_t> modelErrors_;
    std::map<Key, std::size_t> limits_;
    std::unordered_map<OpId, std::size_t> limitOfOperator_;
    std::set<OpId> followed_;
};

void addNote(const Model& model, Diagnostic& root, const Stop& stop, std::string_view build) {
    const Place& place = stop.diagnostic.place;
    const bool isHere = !place.op.valid() || !root.place.op.valid() || place.op == root.place.op;
    const std::string_view who = stop.phase == Phase::Convert ? "ONE's converter" : "ONE's importer";
    root.notes.push_back(fmt::format("{}{}{} {}", build,
                                     isHere ? "here " : "at " + objectName(model, Object::of(place.op)) + ' ',
                                     who, whatHappens(stop)));
}

/// So that nobody mends a FLOAT32 axis with INT64, only to meet the next refusal.
void narrowIndexTypes(const Model& model, std::vector<Diagnostic>& roots) {
    for (Diagnostic& root : roots) {
        if (root.code != Code::INPUT_TYPE ||
            root.expected != TypeSet{TensorType::INT32, TensorType::INT64}.text()) {
            continue;
        }
        const OperatorDefinition& definition = *findDefinition(model, root.place.op);
        if (ruleFor(definition.opcode) != nullptr && !readsWideOperands(definition.opcode) &&
            definition.input(std::size_t(root.place.input))->role == Role::Structure) {
            root.message += " (INT32 for luci)";
        }
    }
}

/// For each operator at which shapes part, the tensor that shows it best: an output of the subgraph if it
/// can.
std::unordered_map<OpId, TensorId> misshapenTensors(const Model& model, const Divergences& divergences) {
    const auto rank = [&](TensorId id) { return std::pair(!model.isOutput(id), model.indexOf(id)); };
    std::unordered_map<OpId, TensorId> tensors;
    for (const auto& [id, divergence] : divergences) {
        if (divergence.shape != shapeOf(model.tensor(id)) && isAlarming(model.tensor(id), divergence)) {
            TensorId& best = tensors.try_emplace(divergence.cause, id).first->second;
            best = rank(id) < rank(best) ? id : best;
        }
    }
    return tensors;
}

/// Says on each root what the two builds would do, were it the only problem.
void addNotes(const Model& model, const OrderedStops& stops, const std::vector<std::size_t>& roots,
              const Divergences& divergences, Causes& causes) {
    const auto misshapen = misshapenTensors(model, divergences);
    std::map<std::size_t, std::pair<const Stop*, const Stop*>> firsts;
    for (std::size_t index = 0; index < stops.size(); ++index) {
        const Stop& stop = stops[index];
        const Stop*& release = firsts.try_emplace(roots[index], &stop, nullptr).first->second.second;
        if (release == nullptr && stop.failure != Failure::Assertion) {
            release = &stop;
        }
    }
    for (const auto& [index, first] : firsts) {
        Diagnostic& root = causes.roots[index];
        addNote(model, root, *first.first, "");
        if (first.first->diagnostic.place.field == signaturesField && root.code == Code::SIGNATURE) {
            root.notes.push_back(first.first->diagnostic.message);
        }
        const auto written = misshapen.find(first.first->cause.valid() ? first.first->cause
                                                                       : first.first->diagnostic.place.op);
        if (first.second == nullptr && written != misshapen.end()) {
            const TensorId id = written->second;
            root.notes.push_back(fmt::format(
                "built without assertions, it goes on and writes {} shape: {} for {}, which is stored as {}",
                root.isWrongForEverybody() ? "another" : "a wrong", formatShape(divergences.at(id).shape),
                labelOf(model, id), formatShape(model.tensor(id).dims())));
        } else if (first.second == nullptr) {
            root.notes.emplace_back("built without assertions, it lets this through");
        } else if (first.second != first.first) {
            addNote(model, root, *first.second, "built without assertions, ");
        }
    }
}

ImporterStage stageOf(Phase phase) {
    if (phase == Phase::Convert) {
        return ImporterStage::Convert;
    }
    if (phase < Phase::Shape) {
        return ImporterStage::Import;
    }
    if (phase == Phase::Validate) {
        return ImporterStage::Validate;
    }
    return phase == Phase::Shape ? ImporterStage::Shape : ImporterStage::Type;
}

} // namespace

ImporterVerdict verdictOf(const OrderedStops& stops) {
    ImporterVerdict verdict;
    for (const Stop& stop : stops) {
        const ImporterStop met{stageOf(stop.phase), stop.failure != Failure::Exception, stop.message,
                               stop.diagnostic.place};
        if (!verdict.withAssertions) {
            verdict.withAssertions = met;
        }
        if (stop.failure != Failure::Assertion) {
            verdict.release = met;
            break;
        }
    }
    return verdict;
}

std::vector<std::size_t> blame(const Model& model, const OrderedStops& stops, const Divergences& divergences,
                               Causes& causes) {
    Blamer blamer(model, divergences, causes);
    std::vector<std::size_t> roots;
    roots.reserve(stops.size());
    causes.roots.reserve(causes.roots.size() + stops.size());
    for (const Stop& stop : stops) {
        roots.push_back(blamer.rootOf(stop));
    }
    blamer.warnOfPartings();
    narrowIndexTypes(model, causes.roots);
    addNotes(model, stops, roots, divergences, causes);
    return roots;
}

} // namespace circlet::verifier::importer
