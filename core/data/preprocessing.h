// The way from a picture to the values of an input: size, crop, channel order, mean and deviation.
#pragma once

#include "core/data/data_options.h"
#include "core/data/picture.h"

namespace circlet {

/// What the options leave open comes from the model's metadata.
class Preprocessing {
public:
    /// Throws if the input takes no picture, or the options do not suit it.
    Preprocessing(const Model& model, TensorId input, DataOptions options);

    /// At the size that the model sees.
    Array fitted(const Array& picture) const;
    /// The real values of a `fitted` picture, repeated to fill a batch. They are not yet quantised.
    Array valuesOf(const Array& picture) const;
    /// How many fill a batch.
    std::int64_t copies() const;
    /// `fitted`, and grey if the model takes one channel.
    Array shown(const Array& picture) const;
    /// "stretched to 224×224, RGB, (pixel − 127.5) / 127.5 as the metadata says"
    std::string text() const;
    /// A sentence about what had to be assumed, or nothing.
    const std::string& note() const { return note_; }

private:
    void chooseSize(const Model& model, TensorId input);
    void chooseScaling(const Model& model, TensorId input);

    Tensor input_;
    ImageLayout layout_;
    DataOptions options_;
    meta::Normalization scaling_;
    bool followsMetadata_ = false;
    std::string note_;
};

/// The mean and deviation that the options state, if they do. Throws if they state them twice.
std::optional<meta::Normalization> statedScaling(const DataOptions& options);
/// (value − mean) / deviation, as FLOAT32. Lists go along the channels of a picture's shape.
Array normalized(const Array& values, const meta::Normalization& scaling);

} // namespace circlet
