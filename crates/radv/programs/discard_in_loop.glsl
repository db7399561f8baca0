/* {
  "about": "A discard inside a divergent loop.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {"picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"}},
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    int sum = at.y;
    for (int k = 0; k < at.x; k++) {
        sum += k * at.y + 1;
        if (sum % 23 == 0) discard;
    }
    color = vec4(sum, place, 1);
}
#endif
