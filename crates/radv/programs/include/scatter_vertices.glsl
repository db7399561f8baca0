#include "scatter.glsl"
#ifdef VERTEX
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = scattered(gl_VertexIndex + 5 * gl_InstanceIndex);
    shade = tint(gl_VertexIndex);
}
#endif
