/* {
  "about": "The pixel stage reads the primitive's id, which the vertex program hands over through LDS.",
  "draw": {"vertices": 120, "instances": 2, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 2048}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef PIXEL
layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 color;
void main() { color = vec4(shade.rgb, gl_PrimitiveID); }
#endif
