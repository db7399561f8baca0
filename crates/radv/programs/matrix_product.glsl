/* {
  "about": "Square matrices, in tiles of 16 by 16. The size is a push constant.",
  "workgroups": [2, 2, 1],
  "buffers": {
    "push_constants": {"u32": [32]},
    "left": {"fill": "floats", "words": 1024},
    "right": {"fill": "floats", "words": 1024},
    "product": {"fill": "zeros", "words": 1024}
  }
} */
layout(local_size_x = 16, local_size_y = 16) in;
layout(push_constant) uniform Shape { uint size; };
layout(binding = 0) readonly buffer left { float a[]; };
layout(binding = 1) readonly buffer right { float b[]; };
layout(binding = 2) writeonly buffer product { float c[]; };
shared float rows[16][16], columns[16][16];

void main() {
    uvec2 own = gl_LocalInvocationID.xy, place = gl_GlobalInvocationID.xy;
    float sum = 0;
    for (uint tile = 0; tile < size; tile += 16) {
        rows[own.y][own.x] = a[place.y * size + tile + own.x];
        columns[own.y][own.x] = b[(tile + own.y) * size + place.x];
        barrier();
        for (uint k = 0; k < 16; k++) sum += rows[own.y][k] * columns[k][own.x];
        barrier();
    }
    c[place.y * size + place.x] = sum;
}
