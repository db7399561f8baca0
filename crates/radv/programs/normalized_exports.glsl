/* {
  "about": "Targets of 16-bit fractions.",
  "draw": {"vertices": 3, "colors": ["fractions", "signed_fractions"]},
  "textures": {
    "fractions": {"format": "rgba16unorm", "size": [16, 16], "fill": "zeros"},
    "signed_fractions": {"format": "rg16snorm", "size": [16, 16], "fill": "zeros"}
  }
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 fraction;
layout(location = 1) out vec2 signed_fraction;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    fraction = vec4(at * 4001, -7, 70000) / 65535;
    signed_fraction = vec2(at * 4001 - 30000) / 32767;
}
#endif
