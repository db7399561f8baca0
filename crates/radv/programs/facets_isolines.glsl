/* {
  "about": "A geometry shader draws a triangle on each segment of isolines.",
  "draw": {"topology": "patch-list", "patch_points": 1, "vertices": 16, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 96}},
  "textures": {"picture": {"format": "rgba32float", "size": [64, 64], "fill": "zeros"}},
  "tolerance": {"picture": 0.001},
  "may_refuse": ["tessellation_shaders"]
} */
#define SHAPE isolines, fractional_even_spacing
#define LARGEST 12
#include "patch_grid.glsl"

#ifdef GEOMETRY
layout(lines) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner & 1].gl_Position + vec4(0, corner / 2 / 32.0, 0, 0);
        shade = given[0] + given[1];
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
