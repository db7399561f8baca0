/* {
  "about": "Two colours for one target.",
  "draw": {"vertices": 3, "colors": ["picture"], "blend": ["src1", "zero"]},
  "textures": {"picture": {"format": "rgba16float", "size": [16, 16], "fill": 15360}}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;

void main() {
    ivec2 at = ivec2(gl_FragCoord.xy);
    color = vec4(at, 3, 1);
    weight = vec4(at.y % 2, 0.5, 0.25, at.x / 16.0);
}
#endif
