/* {
  "about": "Several groups of overlapping triangles, in two instances, with front faces culled.",
  "draw": {"vertices": 210, "first": 3, "instances": 2, "first_instance": 1, "cull": "front", "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 2048}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"
#include "shade_pixels.glsl"
