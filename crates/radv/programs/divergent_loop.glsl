/* {
  "about": "Collatz sequences, so that each lane leaves the loop at its own time.",
  "workgroups": [4, 1, 1],
  "buffers": {"numbers": {"fill": 5000, "words": 256}}
} */
layout(local_size_x = 64) in;
layout(binding = 0) buffer numbers { uint number[]; };

void main() {
    uint value = number[gl_GlobalInvocationID.x] + 1, steps = 0, peak = 0;
    while (value != 1) {
        if (++steps == 200) break;
        if ((value & 1) == 0) {
            value /= 2;
            continue;
        }
        value = 3 * value + 1;
        peak = max(peak, value);
    }
    number[gl_GlobalInvocationID.x] = steps | peak << 8;
}
