#pragma once

#include "core/ops/definition.h"
#include "core/run/engine/kernel.h"

namespace circlet::run {

/// An empty value with the tensor's type and quantisation. A resource is an INT32 handle.
/// The scales and zero points of a blockwise tensor are read into its quantisation, a pair for each block.
Value valueFor(const Model& model, TensorId id);
/// `op:3 CONV_2D "name"`
std::string describeOperator(const Model& model, OpId id);

/// One operator on its way to being run: it joins the definition, which knows the shapes, to the kernel.
class BoundOperator {
public:
    /// The model and the operator must outlive it. Throws if there is no kernel.
    BoundOperator(const Model& model, const OperatorDefinition* definition, const Operator& op,
                  Context& context);

    /// The caller points its inputs and outputs at values.
    KernelCall call;

    const KernelEntry& entry() const { return *entry_; }
    std::string_view library() const { return kernel_ ? kernel_->library() : "reference"; }
    /// Whether the shapes of the outputs follow from the shapes of the inputs and from constants.
    bool hasFixedShapes() const;

    struct Inferred {
        TensorType type;
        Shape shape;
    };
    /// Checks the inputs, of which those that decide shapes must have their values.
    std::vector<Inferred> infer() const;
    /// The shapes of `infer`, after checking the number and the types of the outputs.
    std::vector<Shape> outputShapes() const;

    void prepare(bool allowFast);
    void invoke() { kernel_->invoke(call); }
    /// Everything at once, into outputs of their own. The kernel is kept while the shapes stay the same.
    void inferAndInvoke(bool allowFast);
    void dropKernel() { kernel_.reset(); }

private:
    bool decidesShapes(std::size_t slot) const;

    const KernelEntry* entry_;
    std::unique_ptr<Kernel> kernel_;
    std::vector<Shape> preparedShapes_;
};

} // namespace circlet::run
