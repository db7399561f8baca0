/* {
  "about": "Three invocations for each triangle, each with a layer of its own.",
  "draw": {"vertices": 24, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros", "layers": 3}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(triangles, invocations = 3) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner].gl_Position * vec4(1 - gl_InvocationID / 4.0, 1, 1, 1);
        gl_Layer = (gl_InvocationID + gl_PrimitiveIDIn) % 3;
        shade = given[corner] + gl_InvocationID;
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
