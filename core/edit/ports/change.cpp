// The conversion and the scaling next to the port are taken off first, which leaves it as the graph has it.
// Then it is wrapped anew, from the inside out: channel order, scaling, and last the conversion. The layout
// changes on the side of the scaling on which that sees the channels last.
#include "core/edit/ports/change.h"

#include "core/base/text.h"
#include "core/edit/ports/description.h"
#include "core/edit/ports/first_layers.h"
#include "core/edit/ports/layout.h"
#include "core/edit/ports/normalize.h"
#include "core/edit/ports/record.h"
#include "core/edit/quantized/kernels.h"
#include "core/edit/quantized/ranges.h"
#include "core/model/constants.h"
#include "core/syntax/values.h"

namespace circlet::ports {
namespace {

using quantized::Encoding;
using quantized::Range;

constexpr Range pixels{0, 255};

/// Whether pixels cover most of these values, and in enough steps.
bool suitsPixels(const Range& range) {
    constexpr double fewestSteps = 32;
    const double shared = std::min(range.highest, pixels.highest) - std::max(range.lowest, pixels.lowest);
    return shared >= std::max(fewestSteps, range.width() / 2);
}

class FormChanger {
public:
    FormChanger(EditCall& call, Side side, TensorId id, const PortChange& change)
        : call_(call), change_(change), model_(call.model()), port_(call.editor(), side, id, call.namer()),
          old_(port_.encoding()), record_(recordOf(model_, side, id)),
          axis_(change.wasChannelsLast ? (*change.wasChannelsLast ? 3 : 1) : channelAxisOf(model_, side, id)),
          reverses_(change.reversed.value_or(record_.reversed) != record_.reversed),
          turns_(change.channelsLast && *change.channelsLast != (axis_ == 3)),
          former_(reverses_ ? record_.scaling.reversed() : record_.scaling),
          wanted_(Scaling::of(change.mean.value_or(asFloats(former_.mean)),
                              change.deviation.value_or(asFloats(former_.deviation)))) {}

    void run() {
        checkRequest();
        const bool moves = reverses_ || turns_;
        const bool retypes =
            change_.type.value_or(port_.tensor().type) != port_.tensor().type ||
            (change_.range && old_ != Encoding::covering(*change_.range, port_.tensor().type));
        if (!moves && !retypes && wanted_ == former_) {
            return;
        }
        checkPort();
        port_.absorbConversion();
        Scaling scaling = wanted_.then(former_.inverse());
        if (wanted_ != former_ || (moves && !former_.isIdentity())) {
            const Scaling taken = takeScalingOff(port_, axis_);
            scaling = scaling.then(reverses_ ? taken.reversed() : taken);
        }
        const Encoding inner = port_.encoding().value_or(Encoding());
        const Encoding outer = old_ ? chooseEncoding(inner, scaling) : Encoding();
        if (turns_ && axis_ == 1) {
            turn();
        }
        if (reverses_) {
            reverse();
        }
        addScaling(call_, port_, axis_, scaling, outer);
        if (turns_) {
            turn();
        }
        port_.convertTo(outer);
        record(inner, outer);
    }

private:
    bool isInput() const { return port_.side() == Side::Inputs; }
    void note(const std::string& text) {
        call_.addNote(fmt::format("{} {}", script::shown(port_.tensor().name), text));
    }

    void checkRequest() const {
        const Shape dims = port_.tensor().dims();
        if ((change_.channelsLast || change_.wasChannelsLast) && dims.size() != 4) {
            fail("has the shape {}, and a layout needs four dimensions", formatShape(dims));
        }
        const std::int64_t channels = axis_ < 0 ? 1 : dims[static_cast<std::size_t>(axis_)];
        if (reverses_ && (dims.size() < 3 || channels != 3)) {
            fail("has the shape {}, and only an image of three channels has them reversed",
                 formatShape(dims));
        }
        if (!old_ && (change_.type.value_or(port_.tensor().type) != port_.tensor().type || change_.range ||
                      !wanted_.isIdentity())) {
            fail("is {}, and holds no real values: those are FLOAT32, or integers with one scale",
                 nameOf(port_.tensor().type));
        }
        if (!isInput() && !wanted_.isIdentity()) {
            fail("is an output, and only inputs have a mean and a deviation");
        }
        for (const std::vector<double>* list : {&wanted_.mean, &wanted_.deviation}) {
            if (list->size() > 1 && std::ssize(*list) != channels) {
                fail("has the shape {} with its channels in dimension {}, which does not fit {}",
                     formatShape(dims), axis_,
                     counted(std::ssize(*list), list == &wanted_.mean ? "mean" : "deviation"));
            }
        }
        if (change_.range && change_.type.value_or(port_.tensor().type) == TensorType::FLOAT32) {
            fail("would be FLOAT32, and only an integer type has a range");
        }
    }

    void checkPort() const {
        const TensorId id = port_.id();
        if (!isEntry(model_, model_.subgraphOf(id))) {
            fail("belongs to a subgraph that has no signature, and whose caller decides its form");
        }
        if (isInput() ? model_.isOutput(id) : !model_.producer(id).valid()) {
            fail("passes through the model without meeting an operator");
        }
        if (port_.tensor().isQuantized() && port_.tensor().quantization->scale.size() > 1) {
            fail("has a scale for each channel");
        }
    }

    /// Of the port without its conversion, if that is FLOAT32.
    std::optional<Encoding> encodingByGraph(TensorType type) const {
        const OpId producer = model_.producer(port_.id());
        const OperatorDefinition* definition = producer.valid() ? findDefinition(model_, producer) : nullptr;
        if (const auto prescribed = definition != nullptr && definition->opcode != Opcode::LOG_SOFTMAX
                                        ? quantized::prescribedEncoding(*definition, type)
                                        : std::nullopt) {
            return prescribed;
        }
        const std::optional<Range> range = quantized::knownRange(model_, port_.id());
        return range ? std::optional(Encoding::covering(*range, type)) : std::nullopt;
    }

    /// `scaling` is all that will lie between the port and the graph.
    Encoding chooseEncoding(const Encoding& inner, const Scaling& scaling) const {
        const Encoding old = old_.value_or(Encoding());
        const TensorType type = change_.type.value_or(old.type);
        if (type == TensorType::FLOAT32 || change_.range) {
            return Encoding::covering(change_.range.value_or(Range()), type);
        }
        const bool keepsMeaning = wanted_ == former_ || (!wanted_.isIdentity() && !former_.isIdentity());
        if (old.isQuantized() && keepsMeaning) {
            return type != old.type && type == inner.type && scaling.isIdentity() ? inner : old.as(type);
        }
        const std::optional<Range> needed = inner.isQuantized() ? scaling.inverse().apply(inner.range())
                                            : old.isQuantized()
                                                ? former_.then(wanted_.inverse()).apply(old.range())
                                                : std::optional<Range>();
        if (!wanted_.isIdentity()) {
            if (needed && !suitsPixels(*needed)) {
                fail("would run from {} with this mean and deviation, which are no pixels; give its range, "
                     "as in range=[{:.4g}, {:.4g}]",
                     needed->text(), needed->lowest, needed->highest);
            }
            return Encoding::covering(pixels, type);
        }
        if (inner.isQuantized() &&
            std::abs(needed.value_or(Range()).width() - inner.range().width()) < inner.grid.scale &&
            inner.covers(needed.value_or(Range()))) {
            return inner.as(type);
        }
        if (const std::optional<Encoding> found =
                needed ? Encoding::covering(*needed, type) : encodingByGraph(type)) {
            return *found;
        }
        fail("needs a range to be {}, since the model does not tell which values it has; give one, as in "
             "range=[-1, 1]{}",
             nameOf(type), isInput() ? ", or a mean and a deviation for pixels" : "");
    }

    void turn() {
        turns_ = false;
        changeLayout(port_, axis_ == 1);
        axis_ = axis_ == 1 ? 3 : 1;
        record_.turns = (record_.turns + (axis_ == 3 ? 1 : 2)) % 3;
        note(fmt::format("has the shape {} now", formatShape(port_.tensor().dims())));
    }

    void reverse() {
        const OpId neighbour = port_.neighbour();
        if (neighbour.valid() && model_.opcode(neighbour) == Opcode::REVERSE_V2 &&
            constantIntegers(model_, model_.op(neighbour).input(1)) == Shape{axis_}) {
            port_.absorb(neighbour);
        } else if (isInput() && foldReversal(call_, port_.id(), axis_)) {
            note("has its channels reversed in the weights of the first layer");
        } else {
            port_.insert(Opcode::REVERSE_V2,
                         {port_.constant("channel_axis", Array::ofIntegers(TensorType::INT32, {1}, {axis_}))},
                         "reversed");
            note("has its channels reversed by a REVERSE_V2");
        }
    }

    void record(const Encoding& inner, const Encoding& outer) {
        if (old_ && *old_ != outer) {
            note(fmt::format("is {} now{}", outer.text(),
                             outer.isQuantized() ? ", which holds " + outer.range().text() : ""));
            record_.rounded =
                isInput() && !losesNothing(inner, outer) && (record_.rounded || !losesNothing(*old_, outer));
        }
        record_.scaling = wanted_;
        record_.reversed = record_.reversed != reverses_;
        record_.axis = record_.reversed || record_.turns != 0 || wanted_.size() > 1 ? axis_ : -1;
        storeRecord(call_.editor(), port_.side(), port_.id(), record_);
    }

    EditCall& call_;
    const PortChange& change_;
    const Model& model_;
    Port port_;
    /// Nothing if it holds no real values.
    std::optional<Encoding> old_;
    PortRecord record_;
    int axis_;
    bool reverses_;
    /// Whether the layout has yet to change.
    bool turns_;
    /// Both for the new order of the channels.
    Scaling former_;
    Scaling wanted_;
};

void rename(EditCall& call, Side side, TensorId id, const std::string& name) {
    const Model& model = call.model();
    const std::string old = model.tensor(id).name;
    const std::vector<TensorId>& neighbours = boundaryOf(model, model.subgraphOf(id), side);
    if (name == old) {
        return;
    }
    if (std::ranges::any_of(model.tensors(model.subgraphOf(id)),
                            [&](TensorId other) { return model.tensor(other).name == name; })) {
        fail("cannot be named {}, since another tensor is", script::shown(name));
    }
    // The only one of its side needs no name to be recognised by.
    if (PortRecord record = recordOf(model, side, id);
        neighbours.size() > 1 && (record.formerName.empty() || record.formerName == name)) {
        record.formerName = record.formerName.empty() ? old : "";
        storeRecord(call.editor(), side, id, record);
    }
    call.editor().changeTensor(id, [&](Tensor& tensor) { tensor.name = name; });
}

void nameInSignatures(EditCall& call, Side side, TensorId id, const std::string& name) {
    const Model& model = call.model();
    const int subgraph = model.subgraphOf(id);
    if (subgraph == 0 && model.info().signatures.empty()) {
        call.editor().changeInfo(
            [&](ModelInfo& info) { info.signatures.push_back(signatureOf(model, 0, "serving_default")); });
        call.addNote("the model had no signature, so it got one named \"serving_default\"");
    }
    if (aliasOf(model, side, id).empty()) {
        fail("is in no signature; add one with add-signature");
    }
    setAlias(call.editor(), side, id, name);
    if (aliasOf(model, side, id) != name) {
        fail("cannot be {} in the signature, since another tensor is", script::shown(name));
    }
}

} // namespace

void changePort(EditCall& call, Side side, TensorId id, const PortChange& change) {
    const Model before = call.model();
    if (change.name) {
        rename(call, side, id, *change.name);
    }
    if (change.signatureName) {
        nameInSignatures(call, side, id, *change.signatureName);
    }
    FormChanger(call, side, id, change).run();
    if (!call.model().isSameValue(before)) {
        followDescription(call, before, side, id);
    }
}

} // namespace circlet::ports
