/* {
  "about": "Targets that take halves, one word, and two words.",
  "draw": {"vertices": 3, "colors": ["bytes", "halves", "single", "pair"]},
  "textures": {
    "bytes": {"format": "rgba8unorm", "size": [16, 16], "fill": "zeros"},
    "halves": {"format": "rgba16float", "size": [16, 16], "fill": "zeros"},
    "single": {"format": "r32float", "size": [16, 16], "fill": "zeros"},
    "pair": {"format": "rg32float", "size": [16, 16], "fill": "zeros"}
  }
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 byte_color;
layout(location = 1) out vec4 half_color;
layout(location = 2) out float single_color;
layout(location = 3) out vec2 pair_color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    byte_color = vec4(at * 17, at.x * at.y, 300) / 255;
    half_color = vec4(at - 8, at.x * at.y, 0.5) / 4;
    single_color = at.x * 1e20;
    pair_color = at / 16.0;
}
#endif
