/* {
  "about": "A strip of 16-bit indices from an offset, with a flat colour from each first vertex.",
  "draw": {"topology": "triangle-strip", "vertices": 61, "first": 3, "indices": {"buffer": "order", "format": "uint16", "base_vertex": 2}, "cull": "back", "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}, "order": {"u8": [0, 0, 37, 0, 74, 0, 10, 0, 47, 0, 84, 0, 20, 0, 57, 0, 94, 0, 30, 0, 67, 0, 3, 0, 40, 0, 77, 0, 13, 0, 50, 0, 87, 0, 23, 0, 60, 0, 97, 0, 33, 0, 70, 0, 6, 0, 43, 0, 80, 0, 16, 0, 53, 0, 90, 0, 26, 0, 63, 0, 100, 0, 36, 0, 73, 0, 9, 0, 46, 0, 83, 0, 19, 0, 56, 0, 93, 0, 29, 0, 66, 0, 2, 0, 39, 0, 76, 0, 12, 0, 49, 0, 86, 0, 22, 0, 59, 0, 96, 0, 32, 0, 69, 0, 5, 0, 42, 0, 79, 0, 15, 0, 52, 0, 89, 0, 25, 0, 62, 0, 99, 0, 35, 0, 72, 0, 8, 0]}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef PIXEL
layout(location = 0) flat in vec4 shade;
layout(location = 0) out vec4 color;
void main() { color = shade; }
#endif
