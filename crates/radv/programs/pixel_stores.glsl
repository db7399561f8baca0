/* {
  "about": "Stores and atomics from pixels, which helpers and discarded pixels must not do.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"},
    "marks": {"format": "r32uint", "size": [16, 16], "fill": "bits"}
  },
  "buffers": {"counts": {"fill": "zeros", "words": 17}},
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) buffer counts { uint covered, rows[16]; };
layout(binding = 1, r32ui) writeonly uniform uimage2D marks;
layout(binding = 2) uniform sampler2D plane;
layout(location = 0) out vec4 color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    color = texture(plane, place + 0.003);
    if ((at.x ^ at.y) % 3 == 0) discard;
    atomicAdd(covered, 1);
    atomicOr(rows[at.y], 1u << at.x);
    imageStore(marks, at, uvec4(at.x + 16 * at.y));
}
#endif
