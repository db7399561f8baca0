// What the random kernels share. One source is built for the GPU and for the CPU.
typedef unsigned char u8;
typedef signed char i8;
typedef unsigned short u16;
typedef short i16;
typedef unsigned int u32;
typedef int i32;
typedef unsigned long long u64;
typedef long long i64;
typedef _Float16 f16;
typedef float f32;
typedef double f64;
enum { GROUP = 64, THREADS = 128, IN_WORDS = 256, RESULTS = 4 };
#define INLINE static inline __attribute__((always_inline))

INLINE u32 divide_u32(u32 left, u32 right) { return right ? left / right : left; }
INLINE u32 remainder_i32(i32 left, i32 right) { return right > 0 ? left % right : right; }
// Without the flipped bit, LLVM 19 divides a sign-extended operand in 32 bits, which is wrong.
INLINE u64 divide_u64(u64 left, u64 right) { return right ? (left ^ 1ull << 62) / right : left; }
INLINE u32 rotate(u32 value, u32 amount) { return __builtin_rotateleft32(value, amount); }
INLINE u32 leading(u32 value) { return value ? __builtin_clz(value) : 32; }
INLINE u32 trailing(u64 value) { return value ? __builtin_ctzll(value) : 64; }
INLINE i32 whole(f64 value) { return __builtin_fabs(value) < 2e9 ? (i32)value : 1; }
INLINE i64 wide_whole(f32 value) { return __builtin_fabsf(value) < 9e18f ? (i64)value : 1; }
// Which NaN comes out is the machine's choice.
INLINE u32 bits32(f32 value) { return value == value ? __builtin_bit_cast(u32, value) : 1; }
INLINE u64 bits64(f64 value) { return value == value ? __builtin_bit_cast(u64, value) : 1; }
// Keeps a rounding that the GPU's compiler would merge with the next.
INLINE f32 rounded(f32 value) { return value == value ? value : 1; }

#ifdef __AMDGCN__
#define GLOBAL __attribute__((address_space(1)))
#define KERNEL(name)                                                                      \
    __attribute__((amdgpu_kernel, visibility("protected")))                               \
    void name(GLOBAL const u32 *restrict in, GLOBAL u32 *restrict out) {                  \
        u32 group = __builtin_amdgcn_workgroup_id_x();                                    \
        u32 id = group * __builtin_amdgcn_workgroup_size_x() + __builtin_amdgcn_workitem_id_x(); \
        name##_body(in, out + id * RESULTS, id, group);                                   \
    }
#else
#include <stdio.h>
#define GLOBAL
static u32 input[IN_WORDS];
#define KERNEL(name)                                                \
    static void name(void) {                                        \
        for (u32 id = 0; id < THREADS; id++) {                      \
            u32 out[RESULTS] = {0};                                 \
            name##_body(input, out, id, id / GROUP);                \
            fwrite(out, sizeof out, 1, stdout);                     \
        }                                                           \
    }
#endif
