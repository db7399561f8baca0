/* {
  "about": "Each line becomes points of several sizes.",
  "draw": {"topology": "line-strip", "vertices": 20, "colors": ["picture"]},
  "buffers": {"seeds": {"fill": "floats", "words": 1024}},
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 0.0001}
} */
#include "scatter_vertices.glsl"

#ifdef GEOMETRY
layout(lines) in;
layout(points, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int step = 0; step < 3; step++) {
        vec4 position = mix(gl_in[0].gl_Position, gl_in[1].gl_Position, step / 4.0);
        gl_Position = position + vec4(1.0 / 2048, 1.0 / 2048, 0, 0);
        gl_PointSize = step + 1;
        shade = given[step & 1];
        EmitVertex();
    }
}
#endif
#include "shade_pixels.glsl"
