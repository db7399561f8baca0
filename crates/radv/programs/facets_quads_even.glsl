/* {
  "about": "A geometry shader shows the triangles of quads with fractional even factors.",
  "draw": {"topology": "patch-list", "patch_points": 1, "vertices": 16, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 96}},
  "textures": {"picture": {"format": "rgba32float", "size": [64, 64], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["tessellation_shaders"]
} */
#define SHAPE quads, fractional_even_spacing, cw
#define LARGEST 16
#include "patch_grid.glsl"
#include "facets.glsl"
#include "shade_pixels.glsl"
