// Patches of one point, in a grid of 4 by 4. Each has factors of its own, up to LARGEST.
layout(binding = 0) readonly buffer seeds { float seed[]; };
#ifdef VERTEX
layout(location = 0) out int cell;
void main() { cell = gl_VertexIndex; }
#endif

#ifdef HULL
layout(vertices = 1) out;
layout(location = 0) in int cell[];
layout(location = 0) patch out vec2 origin;
float factor(int number) {
    // The first patches have an undivided inside, boundary or both, and one is culled.
    if (cell[0] < 3 && (cell[0] + 1 >> number / 4 & 1) == 1) return 1;
    if (cell[0] == 3 && number == 1) return 0;
    return seed[cell[0] * 6 + number] * (cell[0] < 12 ? 8 : LARGEST) + 0.25;
}
void main() {
    for (int number = 0; number < 4; number++) gl_TessLevelOuter[number] = factor(number);
    for (int number = 0; number < 2; number++) gl_TessLevelInner[number] = factor(4 + number);
    origin = vec2(cell[0] % 4, cell[0] / 4) / 2 - 31.0 / 32;
}
#endif

#ifdef DOMAIN
layout(SHAPE) in;
layout(location = 0) patch in vec2 origin;
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = vec4(origin + gl_TessCoord.xy * (7.0 / 16), 0.5, 1);
    shade = vec4(gl_TessCoord.xy, gl_PrimitiveID, 1);
}
#endif
