#include "core/lower/session.h"
#include "core/lower/torch/aten/formulas.h"
#include "core/lower/torch/scope.h"

namespace circlet::lower::torch {
namespace {

/// A memory format never changes a value. The pass that removes identities takes the TRANSPOSE away.
Results lowerClone(AtenCall& call) {
    const Value x = call.tensor();
    return x.isConstant() || x.rank() == 0 ? x
                                           : emit(Opcode::TRANSPOSE, {x, x.indices(axesFrom(0, x.rank()))});
}

Results lowerCopy(AtenCall& call) {
    const Value destination = call.tensor();
    Value source = call.tensorAs("src", call.resultType());
    if (source.rank() > destination.rank()) {
        source = squeeze(source, axesFrom(0, source.rank() - destination.rank()));
    }
    const Shape dims = destination.dims();
    const Value shape = isStatic(dims)
                            ? source.indices(dims)
                            : emit(Opcode::SHAPE, {destination}, {{"out_type", TensorType::INT32}});
    if (call.require("src").kind != Argument::Kind::Tensor || !call.meta("src").sameShape(call.meta())) {
        source = emit(Opcode::BROADCAST_TO, {source, shape});
    }
    return emit(Opcode::RESHAPE, {source, shape}, {{"new_shape", dims}});
}

/// The result is cast to its stated type anyway.
Results lowerConversion(AtenCall& call) {
    call.ignore({"other", "copy"});
    const std::optional<TensorType> from = typeOfCode(call.meta().dtype);
    const std::optional<TensorType> to = typeOfCode(call.result().dtype);
    const bool narrows = from && to && isFloat(*from) && from != to;
    return narrows ? call.scope().session().afterCast(call.tensor(), *to) : call.tensor();
}

Results lowerDropout(AtenCall& call) {
    if (call.real("p") != 0 && call.flag("train")) {
        call.refuse("train", "makes it random; export the model after eval()");
    }
    call.ignore({"train"});
    const Value x = firstOperand(call);
    // native_dropout also gives the mask of what it kept.
    const Value kept = call.isResultUsed(1) ? broadcastTo(x.scalar(1), sizesOf(x)) : Value();
    return Values{x, kept};
}

Value writeBackUnchanged(AtenCall& /*view*/, const Value& written) {
    return written;
}

} // namespace

void addCopies(Registry& registry) {
    registry.add("clone", lowerClone);
    registry.add("copy", lowerCopy);
    registry.add("_to_copy", lowerConversion);
    registry.add("to type_as contiguous", lowerConversion, Aliasing::IfUnchanged, writeBackUnchanged);
    registry.add("alias detach lift_fresh positive resolve_conj resolve_neg", lowerConversion,
                 Aliasing::Always, writeBackUnchanged);
    registry.add("dropout feature_dropout alpha_dropout feature_alpha_dropout", lowerDropout,
                 Aliasing::Always, writeBackUnchanged);
    registry.add("native_dropout", lowerDropout);
}

} // namespace circlet::lower::torch
