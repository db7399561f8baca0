/* {
  "about": "Bindless images in a pixel program, with derivatives inside the waterfall loop.",
  "draw": {"vertices": 3, "colors": ["picture"]},
  "textures": {
    "picture": {"format": "rgba32float", "size": [16, 16], "fill": "zeros"},
    "images[0]": {"format": "rgba32float", "size": [8, 8], "levels": 4, "fill": "floats"},
    "images[1]": {"format": "rgba32float", "size": [8, 8], "levels": 4, "fill": "floats"},
    "images[2]": {"format": "rgba32float", "size": [8, 8], "levels": 4, "fill": "floats"},
    "images[3]": {"format": "rgba32float", "size": [8, 8], "levels": 4, "fill": "floats"}
  },
  "options": {"rdna2": {"table_entries": 4}},
  "samplers": {
    "images[0]": {"filter": "nearest", "address": "repeat"},
    "images[1]": {"filter": "nearest", "address": "repeat"},
    "images[2]": {"filter": "nearest", "address": "repeat"},
    "images[3]": {"filter": "nearest", "address": "repeat"}
  },
  "tolerance": {"picture": 1e-05}
} */
#extension GL_EXT_nonuniform_qualifier : require
#include "screen.glsl"
#ifdef PIXEL
layout(binding = 0) uniform sampler2D images[4];
layout(location = 0) out vec4 color;

void main() {
    ivec2 tile = ivec2(gl_FragCoord.xy) / 2;
    color = texture(images[nonuniformEXT((tile.x + tile.y * 3) % 4)], place * 8 + 0.01);
}
#endif
