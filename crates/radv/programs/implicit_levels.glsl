/* {
  "about": "Levels from derivatives, with a bias, an offset and a projection.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "plane": {"format": "rgba32float", "size": [32, 32], "levels": 5, "fill": "floats"}
  },
  "samplers": {"plane": {"filter": "nearest", "address": "repeat"}},
  "tolerance": {"picture": 1e-05}
} */
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D plane;
layout(location = 0) out vec4 color;

void main() {
    vec2 uv = place + 0.003;
    color = vec4(texture(plane, uv).r, texture(plane, uv * 2, 1).g, textureOffset(plane, uv * 4, ivec2(1, -3)).b,
        textureProj(plane, vec3(uv, 2)).a);
}
#endif
