/* {
  "about": "Blending into a target without alpha, whose export holds red and alpha.",
  "draw": {"vertices": 3, "colors": ["single"], "blend": ["src-alpha", "one-minus-src-alpha"]},
  "textures": {"single": {"format": "r32float", "size": [16, 16], "fill": "floats"}}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0) out vec4 color;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    color = vec4(at.x, 0, 0, at.y / 16.0);
}
#endif
