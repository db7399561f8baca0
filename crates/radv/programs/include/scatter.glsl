// Vertices anywhere in the target, each with a colour. All the arithmetic is exact.
layout(binding = 0) readonly buffer seeds { vec4 seed[]; };
vec4 scattered(int vertex) { return vec4(seed[2 * vertex].xy * 2 - 1, 0.5, 1); }
vec4 tint(int vertex) { return seed[2 * vertex + 1]; }
