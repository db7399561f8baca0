// Gives each triangle the colour of its centre, which shows the tessellator's pattern.
#ifdef GEOMETRY
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) in vec4 given[];
layout(location = 0) out vec4 shade;
void main() {
    for (int corner = 0; corner < 3; corner++) {
        gl_Position = gl_in[corner].gl_Position;
        shade = given[0] + given[1] + given[2];
        EmitVertex();
    }
}
#endif
