// The corners of two triangles in perspective. They face opposite ways, and leave partly covered quads.
const vec4 corners[6] = {
    vec4(-0.93, -0.81, 0.2, 1), vec4(-1.1, 1.83, 1.5, 2), vec4(1.3, -2.1, 0.9, 3),
    vec4(0.31, -0.47, 0.1, 1), vec4(1.87, 1.21, 0.7, 2), vec4(-0.5, 1.37, 1.2, 1.5),
};
