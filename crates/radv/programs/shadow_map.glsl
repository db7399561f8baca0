/* {
  "about": "Comparisons with implicit levels, as a shadow is filtered.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "depths": {"format": "depth16unorm", "size": [8, 8], "fill": "bits"},
    "cascades": {"format": "depth16unorm", "size": [8, 8], "layers": 3, "fill": "bits"}
  },
  "samplers": {
    "depths": {"filter": "linear", "address": "repeat", "compare": "less"},
    "cascades": {"compare": "greater"}
  },
  "tolerance": {"picture": 0.01}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2DShadow depths;
layout(binding = 1) uniform sampler2DArrayShadow cascades;
layout(location = 0) out vec4 color;

void main() {
    float lit = 0;
    for (int k = -1; k <= 1; k++) lit += texture(depths, vec3(place + k / 16.0, 0.5));
    color = vec4(lit, textureProj(depths, vec4(place * 2, 0.5, 2)), texture(cascades, vec4(place, place.x * 2, place.y)), 1);
}
#endif
