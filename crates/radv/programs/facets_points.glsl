/* {
  "about": "A geometry shader draws a square at each point of a tessellated quad.",
  "draw": {"topology": "patch-list", "patch_points": 1, "vertices": 16, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 96}},
  "textures": {"picture": {"format": "rgba32float", "size": [64, 64], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["tessellation_shaders"]
} */
#define SHAPE quads, equal_spacing, point_mode
#define LARGEST 12
#include "patch_grid.glsl"

#ifdef GEOMETRY
layout(points) in;
layout(triangle_strip, max_vertices = 4) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int corner = 0; corner < 4; corner++) {
        gl_Position = gl_in[0].gl_Position + vec4(corner >> 1, corner & 1, 0, 0) / 64;
        shade = given[0];
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
