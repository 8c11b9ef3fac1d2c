// Each pass where it fires, with its outputs compared, and at near misses, where it must not.

#include "core/passes/passes.h"
#include "core/verify/verify.h"
#include "tests/passes/graph_text.h"
#include "tests/support/checks.h"

using namespace circlet;
using namespace circlet::test;

namespace {

struct Example {
    const char* pass;
    const char* graph;
    /// The operators afterwards.
    const char* result;
    Target target = Target::Luci;
};

constexpr const char* untouched = nullptr;

const std::vector<Example> examples{
    {"remove-dead", "x 4; a = EXP x; d = NEG a; y = ABS x; out y", "ABS"},
    {"remove-dead", "x 4; a = EXP x; y = NEG a; out a y", untouched},
    {"remove-dead", "x 4; a = Logger x; y = NEG x; out y", untouched},
    {"fold-shapes", "x ?x6x4; s = SHAPE x; t = STRIDED_SLICE s [1] [3] [1]; f = FILL t 2; y = ADD x f; out y",
     "FILL ADD"},
    {"fold-shapes", "x ?x6; s = SHAPE x; y = FILL s 2; out y", untouched},
    {"fold-shapes", "x 2x6; s = SHAPE x; out s", untouched},
    {"fold-constants", "x 3x2; w 2x3 ~; t = TRANSPOSE w [1,0]; e = EXP t; y = ADD x e; out y", "ADD"},
    {"fold-constants", "x 1024x1024; w 1024 ~; t = BROADCAST_TO w [1024,1024]; y = ADD x t; out y",
     untouched},
    {"fold-constants", "x 4; w 4 ~ @0.5; d = DEQUANTIZE w; y = ADD x d; out y", untouched},
    {"fold-constants", "w 4 ~; y = EXP w; out y", untouched},
    {"merge-constants", "x 2x3; a = SUM x [1]; b = MEAN x [1]; out a b", "SUM MEAN"},
    {"merge-constants", "x 2x3; a = SUM x [1]; b = MEAN x [1]L; c = MEAN x [1]s; d = SUM x [0]; out a b c d",
     untouched},
    {"merge-duplicates", "x 4; a = EXP x; b = EXP x; c = NEG a; d = NEG b; y = ADD c d; out y",
     "EXP NEG ADD"},
    {"merge-duplicates", "x 4; a = EXP x; b = EXP x; out a b", untouched},
    {"merge-duplicates", "x 4; a = QUANTIZE x @0.1; b = QUANTIZE x @0.2; y = ADD a b @0.3; out y", untouched},
    {"merge-duplicates", "x 4; a = ADD x x act=RELU; b = ADD x x; y = MUL a b; out y", untouched},
    {"remove-identities",
     "x 2x3; a = TRANSPOSE x [0,1]; b = RESHAPE a [2,-1]; c = CAST b; d = SLICE c [0,0] [-1,3]; e = PAD d "
     "[0,0|0,0]; f = STRIDED_SLICE e [0] [9] [1]; g = EXP f; y = TILE g [1,1]; out y",
     "EXP"},
    {"remove-identities",
     "x 3x3; a = TRANSPOSE x [1,0]; b = STRIDED_SLICE a [2] [0] [-1] end_mask=1; y = EXP b; out y",
     untouched},
    {"remove-identities", "x ?x3; a = STRIDED_SLICE x [0] [5] [1]; y = EXP a; out y", untouched},
    {"remove-identities", "x 2x3; y = RESHAPE x [2,3]; out y", untouched},
    {"remove-identities", "x 2x3 @0.1; a = RESHAPE x [2,3] @0.2; y = DEQUANTIZE a; out y", untouched},
    {"remove-neutral", "x 4; a = ADD 0 x; b = DIV a 1; c = EXP b; y = MUL c 1; out y", "EXP"},
    {"remove-neutral", "x 4; a = SUB 0 x; b = ADD a 0 act=RELU; y = DIV 1 b; out y", untouched},
    {"remove-neutral", "x 1 INT32; a = ADD x [0,0,0]; y = NEG a; out y", untouched},
    {"remove-quantize-pairs", "x 4 @0.5; d = DEQUANTIZE x; q = QUANTIZE d @0.5; y = ADD q q @1; out y",
     "ADD"},
    {"remove-quantize-pairs", "x 4 @0.5; d = DEQUANTIZE x; q = QUANTIZE d @0.25; y = ADD q q @1; out y",
     untouched},
    {"remove-quantize-pairs", "x 4; q = QUANTIZE x @0.5; d = DEQUANTIZE q; y = EXP d; out y", untouched},
    {"merge-transposes", "x 2x3x4; a = TRANSPOSE x [1,2,0]; y = TRANSPOSE a [0,2,1]; out y", "TRANSPOSE"},
    {"merge-transposes", "x 2x3x4; e = EXP x; a = TRANSPOSE e [1,2,0]; y = TRANSPOSE a [2,0,1]; out y",
     "EXP"},
    {"merge-transposes", "x 2x3x4; a = TRANSPOSE x [1,2,0]; y = TRANSPOSE a [0,2,1]; out a y", untouched},
    {"merge-reshapes",
     "x ?x1x6; a = TRANSPOSE x [1,0,2]; b = SQUEEZE a squeeze_dims=0; y = RESHAPE b [-1,2,3]; out y",
     "RESHAPE"},
    {"merge-reshapes", "x 2x6; a = RESHAPE x [12]; y = RESHAPE a [3,4]; z = EXP a; out y z", untouched},
    {"move-reshapes", "x 2x6; a = RESHAPE x [12]; t = TANH a; m = MUL t 3; y = RESHAPE m [3,4]; out y",
     "TANH MUL RESHAPE RESHAPE"},
    {"move-reshapes", "x 2x6; s = ADD x x; a = TRANSPOSE s [1,0]; y = RELU a; out y", "ADD RELU TRANSPOSE"},
    {"move-reshapes", "x 2x6; a = RESHAPE x [12]; y = TANH a; out y", untouched},
    {"move-reshapes", "x 2x6; w 12 ~; a = RESHAPE x [12]; m = MUL a w; y = RESHAPE m [3,4]; out y",
     untouched},
    {"move-reshapes", "x 2x6; a = RESHAPE x [12]; t = TANH a; y = RESHAPE t [3,4]; out t y", untouched},
    {"simplify-operators", "x ?x1x1x8; y = TRANSPOSE x [0,3,1,2]; out y", "RESHAPE"},
    {"simplify-operators", "x 2x3; y = PADV2 x [0,1|1,0] 0; out y", "PAD"},
    {"simplify-operators", "x 1x2x1x8; a = TRANSPOSE x [0,3,1,2]; y = PADV2 a [0,0|0,0|0,1|1,0] 1; out y",
     untouched},
    {"gather-shuffles",
     "x ?x6x2x2; a = RESHAPE x [-1,2,3,2,2]; t = TRANSPOSE a [0,2,1,3,4]; y = RESHAPE t [-1,6,2,2]; out y",
     "GATHER"},
    {"gather-shuffles",
     "x 1x6x2x2; a = RESHAPE x [1,2,3,2,2]; t = TRANSPOSE a [0,1,3,2,4]; y = RESHAPE t [1,6,2,2]; out y",
     untouched},
    {"gather-shuffles",
     "x 1x2x6; a = RESHAPE x [1,2,2,3]; t = TRANSPOSE a [0,1,3,2]; y = RESHAPE t [1,2,6]; out y", untouched},
    {"push-transposes",
     "x 1x2x2x3; e = EXP x; a = TRANSPOSE e [0,3,1,2]; g = GATHER a [2,0,1] axis=1; y = TRANSPOSE g "
     "[0,2,3,1]; out y",
     "EXP GATHER"},
    {"push-transposes",
     "x 1x3x2x2; s 3 ~; a = TRANSPOSE x [0,2,3,1]; p = PRELU a s; y = TRANSPOSE p [0,3,1,2]; out y",
     untouched},
    {"fuse-into-next-layer",
     "x 1x4x4x3; s 3 ~; w 2x3x3x3 ~; b 2 ~; m = MUL x s; a = SUB m s; y = CONV_2D a w b padding=VALID; out y",
     "CONV_2D"},
    {"fuse-into-next-layer",
     "x 1x4x4x3; s 3 ~; w 1x3x3x6 ~; b 6 ~; m = MUL s x; a = ADD m s; y = DEPTHWISE_CONV_2D a w b "
     "padding=VALID depth_multiplier=2; out y",
     "DEPTHWISE_CONV_2D"},
    {"fuse-into-next-layer", "x 2x3; w 4x3 ~; a = ADD x 2; y = FULLY_CONNECTED a w -; out y",
     "FULLY_CONNECTED"},
    {"fuse-into-next-layer",
     "x 1x4x4x3; w 2x3x3x3 ~; b 2 ~; a = ADD x 2; y = CONV_2D a w b padding=SAME; out y", untouched},
    {"fuse-into-next-layer", "x 2x3; w 4x3 ~; a = MUL x 2 act=RELU; y = FULLY_CONNECTED a w -; out y",
     untouched},
    {"merge-reshapes", "x 2x6; a = TRANSPOSE x [1,0]; y = RESHAPE a [3,4]; out y", untouched},
    {"channels-last-interface",
     "x 1x3x6x5; w 4x3x3x3 ~; t = TRANSPOSE x [0,2,3,1]; c = CONV_2D t w; y = TRANSPOSE c [0,3,1,2]; out y",
     "CONV_2D"},
    {"channels-last-interface", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; y = CONV_2D x w b; out y", untouched},
    {"push-transposes",
     "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; k 3x1x1 ~; a = MUL t k; p = PAD a [0,0|0,1|2,0|0,3]; c = "
     "CONCATENATION p p axis=1; s,z = SPLIT [-1]s c num_splits=2; d = SUB s z; m = MEAN d [2] "
     "keep_dims=true; y = TRANSPOSE m [0,2,3,1]; out y",
     "MUL PAD CONCATENATION SPLIT SUB MEAN"},
    {"push-transposes",
     "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; s = STRIDED_SLICE t [0,1,1,0] [1,3,2,4] [1,1,1,2] end_mask=4; y "
     "= MEAN s [2,3]; out y",
     "STRIDED_SLICE MEAN"},
    {"push-transposes",
     "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; z 1x4x5x3; u = TRANSPOSE z [0,3,1,2]; y = ADD t u; out y",
     "ADD TRANSPOSE"},
    {"push-transposes",
     "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; a = EXP t; y = TRANSPOSE a [0,2,3,1]; out t a y", untouched},
    {"push-transposes",
     "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; a = SOFTMAX t; y = TRANSPOSE a [0,2,3,1]; out y", untouched},
    {"push-transposes", "x 1x4x5x3; t = TRANSPOSE x [0,3,1,2]; y = MEAN t [0]; out y", untouched},
    {"fuse-clamps", "x 9; s = MUL x 10; a = MINIMUM s 6; y = MAXIMUM 0 a; out y", "MUL RELU6"},
    {"fuse-clamps", "x 9; a = MAXIMUM x -1; b = MINIMUM a 1; y = MAXIMUM x 0; out b y", "RELU_N1_TO_1 RELU"},
    {"fuse-clamps", "x 9; a = MAXIMUM x 0.5; y = MINIMUM a 6; out y", untouched},
    {"fuse-clamps", "x 9; a = RELU x; y = MINIMUM a 6; out a y", untouched},
    {"fuse-hard-swish", "x 9; a = ADD x 3; r = RELU6 a; m = MUL x r; y = DIV m 6; out y", "HARD_SWISH"},
    {"fuse-hard-swish", "x 9; r = ADD x 3 act=RELU6; m = MUL r 0.16666667; y = MUL m x; out y", "HARD_SWISH"},
    {"fuse-hard-swish", "x 9; r = ADD x 3 act=RELU6; m = MUL x r; y = DIV m 6; out r y", untouched},
    {"fuse-hard-swish", "x 9; r = ADD x 2 act=RELU6; m = MUL x r; y = DIV m 6; out y", untouched},
    {"fuse-hard-swish", "x 9; r = ADD x 3 act=RELU6; m = MUL x r; y = DIV m 6; out y", untouched,
     Target::Onert},
    {"fuse-gelu",
     "x 2x5; c = POW x 3; k = MUL c 0.044715; s = ADD x k; u = MUL s 0.7978846; t = TANH u; g = ADD t 1; h = "
     "MUL x 0.5; y = MUL h g; out y",
     "GELU"},
    {"fuse-gelu", "x 9; a = MUL x 0.70710677; e = Erf a; g = ADD e 1; y = MUL g x; out y", "GELU MUL"},
    {"fuse-gelu", "x 9; a = MUL x 0.70710677; e = Erf a; g = ADD e 1; y = MUL g x; out a y", "MUL GELU MUL"},
    {"fuse-gelu", "x 9; h = MUL x 0.5; a = MUL x 0.70710677; e = Erf a; g = ADD e 1; y = MUL g h; out h y",
     "MUL GELU"},
    {"fuse-gelu", "x 9; a = MUL x 0.7; e = Erf a; g = ADD e 1; y = MUL g x; out y", untouched},
    {"fuse-gelu", "x 9; a = DIV x 1.4142135; e = Erf a; g = ADD e 1; m = MUL x g; y = MUL m 0.5; out y",
     "GELU"},
    {"fuse-gelu",
     "x 2x5; c = POW x 3; k = MUL c 0.05; s = ADD x k; u = MUL s 0.7978846; t = TANH u; g = ADD t 1; h = MUL "
     "x 0.5; y = MUL h g; out y",
     untouched},
    {"fuse-gelu",
     "x 2x5; c = POW x 3; k = MUL c 0.044715; s = ADD x k; u = MUL s 0.7978846; t = TANH u; g = ADD t 1; h = "
     "MUL x 0.5; y = MUL h g; out t y",
     untouched},
    {"fuse-instance-norm",
     "x 2x4x4x3; m = MEAN x [1,2] keep_dims=true; d = SUB x m; s = MUL d d; v = MEAN s [2,1] keep_dims=true; "
     "e = ADD v 1e-5; r = SQRT e; y = DIV d r; out y",
     "INSTANCE_NORM"},
    {"fuse-instance-norm",
     "x 2x4x4x3; m = MEAN x [1,2] keep_dims=true; g 3 ~; b 3 ~; s = SQUARED_DIFFERENCE x m; v = MEAN s [1,2] "
     "keep_dims=true; e = ADD v 1e-3; r = RSQRT e; k = MUL r g; p = MUL x k; q = MUL m k; o = SUB b q; y = "
     "ADD p o act=RELU; out y",
     "INSTANCE_NORM+RELU"},
    {"fuse-instance-norm",
     "x 2x4x4x3; m = MEAN x [3] keep_dims=true; d = SUB x m; s = MUL d d; v = MEAN s [3] keep_dims=true; e = "
     "ADD v 1e-5; r = RSQRT e; y = MUL d r; out y",
     untouched},
    {"fuse-instance-norm",
     "x 2x4x4x3; b 3 ~; m = MEAN x [1,2] keep_dims=true; s = SQUARED_DIFFERENCE x m; v = MEAN s [1,2] "
     "keep_dims=true; e = ADD v 1e-3; k = POW e -0.5; p = MUL x k; q = MUL m k; o = SUB b q; y = ADD p o; "
     "out y",
     "INSTANCE_NORM"},
    {"fuse-rms-norm",
     "x 1x3x4; s = POW x 2; m = MEAN s [2] keep_dims=true; e = ADD m 1e-5; r = RSQRT e; y = MUL x r; out y",
     "RMS_NORM"},
    {"fuse-rms-norm",
     "x 1x3x4; s = POW x 2; m = MEAN s [1] keep_dims=true; e = ADD m 1e-5; r = RSQRT e; y = MUL x r; out y",
     untouched},
    {"fuse-rms-norm",
     "x 1x3x4; s = POW x 2; m = MEAN s [2] keep_dims=true; e = ADD m 1e-5; r = RSQRT e; y = MUL x r; out r y",
     untouched},
    {"fuse-rms-norm",
     "x 1x3x4; s = POW x 2; m = MEAN s [2] keep_dims=true; e = ADD m 1e-5; r = RSQRT e; y = MUL x r; out y",
     untouched, Target::Tflite},
    {"fuse-scale-and-shift",
     "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; s 4 ~; t 1x1x4 ~; c = CONV_2D x w b; m = MUL s c; y = ADD m t act=RELU; "
     "out y",
     "CONV_2D+RELU"},
    {"fuse-scale-and-shift",
     "x 1x6x6x3; w 1x3x3x3 ~; s 3 ~; c = DEPTHWISE_CONV_2D x w; m = SUB c s; y = DIV m s; z = "
     "DEPTHWISE_CONV_2D x w; out y z",
     "DEPTHWISE_CONV_2D DEPTHWISE_CONV_2D"},
    {"fuse-scale-and-shift",
     "x 2x3; w 4x3 ~; s 4 ~; c = FULLY_CONNECTED x w -; m = MUL c s; y = ADD m 2; out y", "FULLY_CONNECTED"},
    {"fuse-scale-and-shift", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; c = CONV_2D x w b; y = MUL c 2; out c y",
     untouched},
    {"fuse-scale-and-shift", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; c = CONV_2D x w b act=RELU; y = ADD c 2; out y",
     untouched},
    {"fuse-scale-and-shift", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; s 6x1 ~; c = CONV_2D x w b; y = MUL c s; out y",
     untouched},
    {"fuse-dilation",
     "x 1x8x8x3; w 4x3x3x3 ~; b 4 ~; s = SPACE_TO_BATCH_ND x [2,2] [2,4|2,2]; c = CONV_2D s w b "
     "padding=VALID; y = BATCH_TO_SPACE_ND c [2,2] [0,2|0,0]; out y",
     "CONV_2D"},
    {"fuse-dilation",
     "x 1x8x8x3; w 4x3x3x3 ~; b 4 ~; s = SPACE_TO_BATCH_ND x [2,2] [0,0|0,0]; c = CONV_2D s w b "
     "padding=VALID; y = BATCH_TO_SPACE_ND c [2,2] [0,0|0,0]; out y",
     "CONV_2D"},
    {"fuse-dilation",
     "x 1x8x8x3; w 4x3x3x3 ~; b 4 ~; s = SPACE_TO_BATCH_ND x [2,2] [4,0|2,2]; c = CONV_2D s w b "
     "padding=VALID; y = BATCH_TO_SPACE_ND c [2,2] [0,0|0,0]; out y",
     untouched},
    {"fuse-dilation",
     "x 1x8x8x3; w 4x3x3x3 ~; b 4 ~; s = SPACE_TO_BATCH_ND x [2,2] [2,2|2,2]; c = CONV_2D s w b "
     "padding=VALID; y = BATCH_TO_SPACE_ND c [2,2] [0,0|0,0]; out c y",
     untouched},
    {"fuse-padding",
     "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; p = PAD x [0,0|1,1|0,1|0,0]; y = CONV_2D p w b padding=VALID "
     "stride_w=2; out y",
     "CONV_2D"},
    {"fuse-padding", "x 1x5x5x2; p = PADV2 x [0,0|0,1|0,1|0,0] -inf; y = MAX_POOL_2D p padding=VALID; out y",
     "MAX_POOL_2D"},
    {"fuse-padding",
     "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; p = PAD x [0,0|1,1|1,1|0,0]; y = CONV_2D p w b padding=VALID "
     "stride_w=2; out y",
     untouched},
    {"fuse-padding",
     "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; p = PAD x [0,0|1,1|1,1|0,0]; y = CONV_2D p w b padding=VALID; out p y",
     untouched},
    {"fuse-padding", "x 1x5x5x2; p = PAD x [0,0|0,1|0,1|0,0]; y = MAX_POOL_2D p padding=VALID; out y",
     untouched},
    {"fuse-activations", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; c = CONV_2D x w b; r = RELU c; y = RELU6 r; out y",
     "CONV_2D+RELU6"},
    {"fuse-activations", "x 9 @0.1; a = ADD x x @0.2; y = RELU a @0.2; out y", "ADD+RELU"},
    {"fuse-activations", "x 9 @0.1; a = ADD x x @0.2; y = RELU a @0.1; out y", untouched},
    {"fuse-activations", "x 9; a = ADD x x; r = RELU a; y = MUL a r; out y", untouched},
    {"fuse-activations", "x 9; a = ADD x x; y = RELU a; out a y", untouched},
    {"widen-float16", "x 4; w 4 FLOAT16 ~; d = DEQUANTIZE w; y = ADD x d; out y", "ADD"},
    {"widen-float16", "x 4; w 4 FLOAT16 ~; d = DEQUANTIZE w; y = ADD x d; out y", untouched, Target::Tflite},
    {"decompose-operators", "x 1x3x4; g 4 ~; y = RMS_NORM x g; out y", "MUL MEAN ADD RSQRT MUL MUL",
     Target::Tflite},
    {"decompose-operators", "x 2x3x5; g 3 ~; b 3 ~; y = INSTANCE_NORM x g b act=RELU; out y",
     "MEAN SUB MUL MEAN ADD RSQRT MUL RESHAPE MUL RESHAPE ADD+RELU", Target::Tflite},
    {"decompose-operators", "x 1x2x1x4; s 1x1x1x4 ~; c 1x1x1x4 ~; y = ROPE x s c; out y",
     "SPLIT NEG CONCATENATION MUL MUL ADD", Target::Tflite},
    {"decompose-operators", "x 1x1x2; a 9x2 ~; p 9 ~; b 9x3 ~; q 9 ~; h 1x3 ~; y = GRU x a p b q h; out y",
     "FULLY_CONNECTED RESHAPE SPLIT SPLIT FULLY_CONNECTED SPLIT ADD LOGISTIC ADD LOGISTIC MUL ADD TANH SUB "
     "MUL ADD RESHAPE",
     Target::Tflite},
    {"decompose-operators", "x 9; h = HARD_SWISH x; c = RELU_0_TO_1 x; u = CEIL x; out h c u",
     "ADD+RELU6 MUL MUL MAXIMUM MINIMUM NEG FLOOR NEG", Target::Onert},
    {"decompose-operators", "x 9; a 9 ~; y = PRELU x a; out y", "RELU MINIMUM MUL ADD", Target::OnertMicro},
    {"decompose-operators", "x 1x3x4; g 4 ~; y = RMS_NORM x g; out y", untouched},
    {"decompose-operators", "x 1x1x2x4; s 1x1x2x4 ~; y = ROPE x s s; out y", untouched, Target::Tflite},
    {"lower-ranks", "x 3x4; g 4 ~; y = RMS_NORM x g; out y", "RESHAPE RMS_NORM RESHAPE",
     Target::LuciInterpreter},
    {"lower-ranks", "x 2x2x3x2x4; z 2x2x3x4x5; y = BATCH_MATMUL x z; out y",
     "RESHAPE RESHAPE BATCH_MATMUL RESHAPE", Target::LuciInterpreter},
    {"lower-ranks", "x 2x3x1x4x2x3; y = TRANSPOSE x [4,5,1,3,2,0]; out y", "RESHAPE TRANSPOSE RESHAPE",
     Target::LuciInterpreter},
    {"lower-ranks",
     "x 2x3x2x2x3; p = PAD x [0,0|1,2|0,0|0,1|0,0]; y = SLICE p [1,0,0,1,0] [1,-1,2,2,3]; out y",
     "RESHAPE PAD RESHAPE RESHAPE SLICE RESHAPE", Target::LuciInterpreter},
    {"lower-ranks", "x 4x2x2x3x2; y = BATCH_TO_SPACE_ND x [2,2] [0,1|0,0]; out y",
     "RESHAPE BATCH_TO_SPACE_ND RESHAPE"},
    {"lower-ranks", "x 3x4; g 4 ~; y = RMS_NORM x g; out y", untouched, Target::None},
    {"lower-ranks", "x 2x1x3x2x4; z 1x2x3x4x5; y = BATCH_MATMUL x z; out y", untouched,
     Target::LuciInterpreter},
    {"add-missing-bias", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; y = CONV_2D x w -; out y", "CONV_2D", Target::Onert},
    {"add-missing-bias", "x 1x6x6x3; w 4x3x3x3 ~; b 4 ~; y = CONV_2D x w -; out y", untouched,
     Target::LuciInterpreter},
    {"narrow-indices", "x 4x2x2x3; y = BATCH_TO_SPACE_ND x [2,2]L [0,1|0,0]L; out y", "BATCH_TO_SPACE_ND"},
    {"narrow-indices", "x 2x3; y = PAD x [0,1|0,0]L; out y", untouched, Target::Tflite},
};

} // namespace

class PatternsTest : public QObject {
    Q_OBJECT

private slots:
    void rewrites_data() {
        QTest::addColumn<std::size_t>("index");
        for (std::size_t index = 0; index < examples.size(); ++index) {
            QTest::addRow("%zu %s", index, examples[index].pass) << index;
        }
    }

    void rewrites() {
        QFETCH(std::size_t, index);
        const Example& example = examples[index];
        Model model;
        QCOMPARE(errorOf([&] { model = graphOf(example.graph); }), "");
        const OptimizeOptions options{.passes = passesNamed({example.pass}), .target = example.target};
        const Optimization result = optimize(model, options);
        QVERIFY2(std::ranges::all_of(result.steps, &PassStep::kept), result.summaries.at(0).check.c_str());
        QCOMPARE(result.notes.size(), 0U);
        if (example.result == untouched) {
            QVERIFY2(result.model.isSameValue(model), operatorsOf(result.model).c_str());
            return;
        }
        QCOMPARE(operatorsOf(result.model), example.result);
        QVERIFY(result.summaries.at(0).places > 0);
        // A custom operator may have no kernel.
        QVERIFY2(result.notCompared.empty() || std::string(example.graph).find("Erf") != std::string::npos,
                 result.notCompared.c_str());
        QVERIFY(result.model.subgraph(0) == model.subgraph(0));
        QVERIFY(optimize(result.model, options).steps.empty());
        if (options.passes[0]->group == PassGroup::Legalize) {
            QCOMPARE(verify(result.model, example.target).counts().errors, 0U);
        }
    }

    void everyPassHasAHitAndAMiss() {
        for (const Pass* pass : allPasses()) {
            for (const bool fires : {true, false}) {
                const auto fits = [&](const Example& each) {
                    return each.pass == pass->name && (each.result != untouched) == fires;
                };
                QVERIFY2(std::ranges::any_of(examples, fits), std::string(pass->name).c_str());
            }
        }
    }
};

QTEST_GUILESS_MAIN(PatternsTest)
#include "patterns_test.moc"
