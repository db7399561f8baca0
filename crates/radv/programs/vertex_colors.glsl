/* {
  "about": "Indexed triangles from vertex buffers, with back faces culled.",
  "draw": {
    "vertices": 9, "indices": {"buffer": "indices"}, "cull": "back", "colors": ["picture"],
    "attributes": [
      {"location": 0, "buffer": "corners", "format": "rg32float"},
      {"location": 1, "buffer": "tints", "format": "rgba8unorm"}
    ]
  },
  "buffers": {
    "corners": {"f32": [-0.9, -0.8, -0.3, 0.9, 0.2, -0.6, 0.9, 0.7, 0.8, -0.9]},
    "tints": {"fill": "bits", "words": 5},
    "indices": {"u32": [0, 1, 2, 2, 1, 3, 2, 4, 3]}
  },
  "textures": {"picture": {"format": "rgba32float", "size": [32, 32], "fill": "zeros"}},
  "tolerance": {"picture": 1e-5}
} */
#ifdef VERTEX
layout(location = 0) in vec2 corner;
layout(location = 1) in vec4 tint;
layout(location = 0) out vec4 shade;
void main() {
    gl_Position = vec4(corner, 0.5, 1);
    shade = tint;
}
#endif

#ifdef PIXEL
layout(location = 0) in vec4 shade;
layout(location = 0) out vec4 color;
void main() { color = shade; }
#endif
