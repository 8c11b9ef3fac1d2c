"""TensorFlow functions for the converter. Weights and choices come from `random` alone, never from a size."""

from typing import Any, Callable

import numpy as np
import tensorflow as tf

Step = Callable[[np.random.Generator, Any], Any]


def pick(random: np.random.Generator, *choices: Any) -> Any:
    return choices[random.integers(len(choices))]


def weights(random: np.random.Generator, *shape: int) -> np.ndarray:
    return (random.uniform(-1, 1, shape) * np.sqrt(3 / np.prod(shape[:-1]))).astype(np.float32)


def size(x: Any, axis: int) -> Any:
    return x.shape[axis] or tf.shape(x)[axis]


def dense(random: np.random.Generator, x: Any, units: int) -> Any:
    return x @ weights(random, x.shape[-1], units) + weights(random, units) / 4


def convolution(random: np.random.Generator, x: Any) -> Any:
    window, channels = pick(random, 1, 3, 3), pick(random, 4, 8, 16)
    y = tf.nn.conv2d(x, weights(random, window, window, x.shape[-1], channels), pick(random, 1, 1, 2), "SAME")
    return pick(random, tf.nn.relu, tf.nn.relu6, tf.nn.silu, tf.identity)(y + weights(random, channels) / 4)


def residual(random: np.random.Generator, x: Any) -> Any:
    y = tf.nn.depthwise_conv2d(x, weights(random, 3, 3, x.shape[-1], 1), [1] * 4, "SAME")
    return x + tf.nn.conv2d(tf.nn.relu(y), weights(random, 1, 1, x.shape[-1], x.shape[-1]), 1, "SAME")


def pooling(random: np.random.Generator, x: Any) -> Any:
    return pick(random, tf.nn.max_pool2d, tf.nn.avg_pool2d)(x, 3, pick(random, 1, 2), "SAME")


def dilated(random: np.random.Generator, x: Any) -> Any:
    return tf.nn.atrous_conv2d(x, weights(random, 3, 3, x.shape[-1], 4), 2, "SAME")


def upsample(random: np.random.Generator, x: Any) -> Any:
    sizes = [2 * size(x, 1), 2 * size(x, 2)]
    if random.random() < 0.5:
        return tf.image.resize(x, sizes, pick(random, "bilinear", "nearest"))
    y = tf.nn.conv2d_transpose(x, weights(random, 2, 2, 4, x.shape[-1]), [size(x, 0), *sizes, 4], 2)
    return tf.ensure_shape(y, [None, None, None, 4])


def squeeze_and_excite(random: np.random.Generator, x: Any) -> Any:
    gate = tf.sigmoid(dense(random, tf.reduce_mean(x, [1, 2]), x.shape[-1]))
    return x * tf.reshape(gate, [-1, 1, 1, x.shape[-1]])


def normalise(random: np.random.Generator, x: Any) -> Any:
    mean, variance = tf.nn.moments(x, pick(random, [-1], [1], list(range(1, len(x.shape) - 1))), keepdims=True)
    return (x - mean) * tf.math.rsqrt(variance + 0.05) * weights(random, x.shape[-1])


def channels_first(random: np.random.Generator, x: Any) -> Any:
    y = tf.transpose(x, [0, 3, 1, 2]) * weights(random, x.shape[-1])[:, None, None]
    return tf.transpose(tf.pad(tf.tanh(y), [[0, 0], [0, 0], [1, 1], [1, 1]]), [0, 2, 3, 1])


def attention(random: np.random.Generator, x: Any) -> Any:
    batch, length = size(x, 0), size(x, 1)
    query, key, value = (tf.transpose(tf.reshape(dense(random, x, 6), [batch, length, 2, 3]), [0, 2, 1, 3])
                         for _ in "qkv")
    mixed = tf.nn.softmax(tf.matmul(query, key, transpose_b=True)) @ value
    return tf.reshape(tf.transpose(mixed, [0, 2, 1, 3]), [batch, length, 6])


def feed_forward(random: np.random.Generator, x: Any) -> Any:
    return x + dense(random, tf.nn.gelu(dense(random, x, 8), pick(random, True, False)), x.shape[-1])


def temporal_convolution(random: np.random.Generator, x: Any) -> Any:
    return tf.nn.relu(tf.nn.conv1d(x, weights(random, 3, x.shape[-1], 5), 1, "SAME"))


def minus_last(random: np.random.Generator, x: Any) -> Any:
    return x - x[:, pick(random, -1, size(x, 1) - 1), None]


def running_sum(random: np.random.Generator, x: Any) -> Any:
    return tf.cumsum(x, 1, reverse=pick(random, True, False)) / 2


def recurrence(random: np.random.Generator, x: Any) -> Any:
    forward, back = weights(random, x.shape[-1], 3), weights(random, 3, 3)
    _, state = tf.while_loop(lambda t, h: t < size(x, 1), lambda t, h: (t + 1, tf.tanh(x[:, t] @ forward + h @ back)),
                             (0, tf.zeros([size(x, 0), 3])))
    return state[:, None] + dense(random, x, 3)


def branch(random: np.random.Generator, x: Any) -> Any:
    a, b = (weights(random, x.shape[-1]) for _ in "ab")
    return tf.cond(x[0, 0, 0] > 0, lambda: tf.tanh(x * a), lambda: tf.nn.relu(x + b))


CONVOLUTIONAL: list[Step] = [convolution, convolution, residual, pooling]
IMAGE: list[Step] = [*CONVOLUTIONAL, dilated, upsample, squeeze_and_excite, normalise, channels_first]
SEQUENCE: list[Step] = [attention, attention, feed_forward, temporal_convolution, minus_last, running_sum, normalise]
CONTROL: list[Step] = [recurrence, branch, feed_forward]


def apply_steps(steps: list[Step], seed: int, x: Any) -> Any:
    random = np.random.default_rng(seed)
    for _ in range(random.integers(1, 5)):
        x = pick(random, *steps)(random, x)
    return x


def module_with_state(seed: int, shape: list[int]) -> tuple[Any, dict[str, Any]]:
    """A module with a variable, and its functions by signature key."""
    module = tf.Module()
    module.total = tf.Variable(weights(np.random.default_rng(seed), *shape))

    def accumulate(x: Any) -> dict[str, Any]:
        tf.cond(x[0, 0, 0] > 0, lambda: module.total.assign_add(x), lambda: module.total.assign_sub(2 * x))
        return {"total": module.total + 1, "doubled": 2 * x}

    def compare(y: Any, x: Any) -> dict[str, Any]:
        return {"gap": apply_steps(SEQUENCE, seed, x - module.total), "both": x * tf.tanh(y)}

    spec = tf.TensorSpec(shape)
    return module, {"accumulate": tf.function(accumulate, autograph=False).get_concrete_function(spec),
                    "compare": tf.function(compare, autograph=False).get_concrete_function(spec, spec)}
