/* {
  "about": "Coarse and fine derivatives, which RADV makes of reads within the quad.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 color;

void main() {
    float value = place.x * place.y * 40 + place.x * place.x * 9;
    color = vec4(dFdxFine(value), dFdyFine(value), dFdxCoarse(place.x * 3 + place.y), fwidth(place.x - 5 * place.y));
}
#endif
