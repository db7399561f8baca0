// One triangle over the whole target, with `place` from (0, 0) at the top left to (1, 1).
#ifdef VERTEX
layout(location = 0) out vec2 place;
void main() {
    place = vec2(gl_VertexIndex & 2, gl_VertexIndex << 1 & 2);
    gl_Position = vec4(place.x * 2 - 1, 1 - place.y * 2, 0.5, 1);
}
#else
layout(location = 0) in vec2 place;
#endif
