#include "views/canvas/tooltips.h"

#include "core/base/lost_data.h"
#include "core/base/text.h"
#include "core/model/constants.h"
#include "core/scene/names.h"
#include "core/verify/verify.h"

#include <QObject>

namespace circlet::canvas {
namespace {

constexpr std::size_t longestName = 160;
constexpr std::size_t longestMessage = 400;
constexpr int mostListed = 8;

/// Lines of plain text under a heading.
class ToolTip {
public:
    void heading(const std::string& title, const std::string& detail = {}) {
        html_ += "<b>" + xmlEscaped(title) + "</b>&nbsp;&nbsp;" + xmlEscaped(detail);
    }
    void line(std::string_view text, std::size_t limit = longestName) {
        if (!text.empty()) {
            html_ += "<br>" + xmlEscaped(elided(printable(text), limit));
        }
    }
    void hint(const QString& text) { html_ += "<br><i>" + xmlEscaped(text.toStdString()) + "</i>"; }

    QString finish() const {
        return html_.empty() ? QString() : QString::fromStdString("<qt>" + html_ + "</qt>");
    }

private:
    std::string html_;
};

std::string typeAndDims(const Tensor& tensor) {
    return nameOf(tensor.type) + " " + formatShape(tensor.dims());
}

void describeTensor(ToolTip& tip, const Model& model, TensorId id) {
    const Tensor* tensor = model.findTensor(id);
    if (tensor == nullptr) {
        tip.heading(fmt::format("Tensor {} does not exist", model.indexOf(id)));
        return;
    }
    tip.heading(elided(typeAndDims(*tensor), longestName), objectName(model, Object::of(id)));
    tip.line(tensor->name);
    if (const std::string_view alias = scene::signatureName(model, id); !alias.empty()) {
        tip.line("In the signature: " + std::string(alias));
    }
    if (tensor->isQuantized()) {
        const Quantization& quantization = *tensor->quantization;
        tip.line(quantization.scale.size() > 1
                     ? counted(std::ssize(quantization.scale), "scale")
                     : fmt::format("scale {}, zero point {}", formatNumber(quantization.scale.front()),
                                   quantization.zeroPoint.empty() ? 0 : quantization.zeroPoint.front()));
    }
    if (const std::optional<Array> values = unlessDataIsLost([&] { return smallConstant(model, id, 16); })) {
        const std::optional<std::string> real = scene::realValuesText(model, id, 16);
        tip.line(real ? *real + ", stored as " + formatValues(*values) : formatValues(*values));
    }
}

void describeOperator(ToolTip& tip, const Model& model, OpId id) {
    tip.heading(elided(printable(model.typeName(id)), longestName), objectName(model, Object::of(id)));
    tip.line(model.name(id));
    const Options& options = model.op(id).options;
    if (options) {
        for (const schema::Field& field : options.table()->fields) {
            if (!field.deprecated && !options.value(field).absent()) {
                tip.line(field.name + " = " + formatField(field, options.value(field)));
            }
        }
    }
}

void describeNode(ToolTip& tip, const scene::Scene& scene, int index) {
    const scene::Node& node = scene.node(index);
    if (node.kind == scene::Node::Kind::Operator) {
        describeOperator(tip, scene.model, node.op);
    } else if (node.kind == scene::Node::Kind::Group) {
        const scene::Group& group = scene.group(node.group);
        tip.heading(group.title, counted(group.size(), "operator"));
        tip.hint(QObject::tr("Double-click to open"));
    } else if (node.tensors.size() == 1) {
        describeTensor(tip, scene.model, node.tensors.front());
        tip.hint(node.kind == scene::Node::Kind::Input ? QObject::tr("An input") : QObject::tr("An output"));
    } else {
        tip.heading(scene.card(index).title);
        for (int i = 0; i < std::min(mostListed, scene::countOf(node.tensors)); ++i) {
            tip.line(scene::publicName(scene.model, node.tensors[i]));
        }
        tip.line(scene::countOf(node.tensors) > mostListed ? "…" : "");
    }
}

void listProblems(ToolTip& tip, const scene::Scene& scene, int node, const Verification& verification) {
    int listed = 0;
    for (const Diagnostic& diagnostic : verification.diagnostics()) {
        if (std::ranges::count(scene.nodesHolding(diagnostic.place.object()), node) > 0 &&
            ++listed <= mostListed) {
            tip.line(nameOf(diagnostic.severity) + ": " + diagnostic.message, longestMessage);
        }
    }
}

void describeLink(ToolTip& tip, const Model& model, const scene::Link& link) {
    describeTensor(tip, model, link.tensor);
    const OperatorDefinition* definition = link.reader.valid() ? findDefinition(model, link.reader) : nullptr;
    if (definition != nullptr) {
        tip.line(fmt::format("{} of {}", definition->inputName(link.slot), model.typeName(link.reader)));
    }
}

} // namespace

QString toolTipFor(const scene::Scene& scene, const scene::Pick& pick, const Verification* verification) {
    ToolTip tip;
    const scene::Row* row = pick.onValue ? &scene.card(pick.node).rows[pick.row] : nullptr;
    if (row != nullptr && !row->tensor.isNone()) {
        describeTensor(tip, scene.model, row->tensor);
        if (row->isLink()) {
            tip.hint(QObject::tr("Click to follow this edge"));
        }
    } else if (pick.node >= 0) {
        describeNode(tip, scene, pick.node);
        if (verification != nullptr) {
            listProblems(tip, scene, pick.node, *verification);
        }
    } else if (pick.link >= 0) {
        describeLink(tip, scene.model, scene.link(pick.link));
    } else if (pick.toggledGroup >= 0) {
        tip.heading(scene.group(pick.toggledGroup).title);
        tip.hint(QObject::tr("Click to close"));
    }
    return tip.finish();
}

} // namespace circlet::canvas
