//! Writes random C kernels with no undefined behaviour.

use crate::support::random::Random;

/// For each type, the ways to make a value. A capital letter is a value of that type.
#[rustfmt::skip]
const EXPRESSIONS: [(char, &[&str], &[&str]); 5] = [
    ('U', &["a", "b", "c", "d", "uniform", "id", "group", "#u", "@u", "in[group + @]"], &[
        "(U + U)", "(U - U)", "(U * U)", "(U & U)", "(U | U)", "(U ^ U)", "(~U)", "(U << (U & 31))", "(U >> (U & 31))",
        "(u32)((i32)U >> (U & 31))", "(U >> @ & 255)", "(C ? U : U)", "divide_u32(U, U)", "remainder_i32(U, U)",
        "(U / (@u + 1))", "rotate(U, U)", "leading(U)", "trailing(L)", "(u32)__builtin_popcount(U)",
        "__builtin_bswap32(U)", "__builtin_bitreverse32(U)", "(u32)(u8)U", "(u32)(i8)U", "(u32)(i16)U",
        "(u32)(u16)((u16)U * (u32)(u16)U)", "((U & 0xffffff) * (U & 0xffffff))", "(u32)L", "(u32)(L >> 32)",
        "__builtin_elementwise_min(U, U)", "(u32)__builtin_elementwise_max((i32)U, (i32)U)",
        "__builtin_elementwise_add_sat(U, U)", "(u32)__builtin_elementwise_sub_sat((i32)U, (i32)U)",
        "in[U % IN_WORDS]", "(u32)((GLOBAL const i8 *)in)[U % IN_WORDS]", "(u32)((GLOBAL const u16 *)in)[U % IN_WORDS]",
        "array[U % ARRAY]", "(u32)whole(F)", "(u32)whole(D)", "bits32(F)", "(u32)C", "helper(U, U)",
    ]),
    ('L', &["wide", "(u64)b", "#ull", "(u64)(i32)uniform"], &[
        "(L + L)", "(L - L)", "(L * L)", "(L ^ L)", "(L & L)", "(L << (U & 63))", "(L >> (U & 63))",
        "(u64)((i64)L >> (U & 63))", "((u64)U * U + L)", "(u64)((i64)(i32)U * (i32)U)", "(C ? L : L)",
        "divide_u64(L, L)", "bits64(D)", "(u64)wide_whole(F)",
    ]),
    ('F', &["x", "y", "@.5f", "(f32)id"], &[
        "(F + F)", "(F - F)", "(F * F)", "(F / F)", "(-F)", "__builtin_fabsf(F)", "__builtin_fmaf(F, F, F)",
        "__builtin_floorf(F)", "__builtin_rintf(F)", "__builtin_truncf(F)", "__builtin_sqrtf(F)", "(C ? F : F)",
        "(f32)(i32)U", "(f32)(u8)U", "(f32)L", "(f32)D", "(f32)(f16)rounded(F)",
        "(f32)(f16)((f16)(i8)U * (f16)(u8)U)", "__builtin_bit_cast(f32, U & 0x7f7fffff)",
    ]),
    ('D', &["z", "@.25", "(f64)x"], &[
        "(D + D)", "(D * D)", "(D / D)", "__builtin_fma(D, D, D)", "__builtin_ceil(D)", "__builtin_sqrt(D)",
        "(f64)F", "(f64)U", "(f64)(i64)L", "(C ? D : D)",
    ]),
    ('C', &["(a % 2 == 1)", "(id < @ * 4)", "(uniform % 8 > 3)", "(b > c)"], &[
        "(U < U)", "((i32)U >= (i32)U)", "(U % 4 == 1)", "(L > L)", "((i64)L < 0)", "(F < F)", "(F != F)", "(D <= D)",
        "(C && C)", "(C || C)", "(!C)", "(!C != !C)",
    ]),
];

#[rustfmt::skip]
const ASSIGNMENTS: &[&str] = &[
    "a += U;", "b ^= U;", "c = U;", "d -= U;", "wide += L;", "x = F;", "y += F;", "z = D;", "array[U % ARRAY] = U;",
    "uniform = uniform * 5 + in[uniform % IN_WORDS];", "((GLOBAL u8 *)out)[U % 4] = U;",
];

/// `S` is some statements, and `B` is some inside a loop.
#[rustfmt::skip]
const COMPOUNDS: &[&str] = &[
    "if (C) { S }", "if (C) { S } else { S }", "for (u32 left = U % 5; left; left--) { B }",
    "for (u32 left = uniform % 3 + 1; left; left--) { B }",
    "switch (U % 5) { case 0: S case 1: S break; case 3: S break; default: S }",
    "if (C && C) { out[1] = U; return; }",
    // A loop with two ways in.
    "{ __label__ first, second; u32 fuel = 3; if (C) goto second; first: S second: S if (--fuel && C) goto first; }",
];

const START: &str = "u32 a = in[id], b = in[id + THREADS], c = id * 2654435761u, d = in[id / 3] % 100, uniform = in[group];
u64 wide = (u64)b << 32 | a; f32 x = (i32)a / 1048576.0f, y = d; f64 z = (i32)b / 3.0;
u32 array[ARRAY]; for (u32 index = 0; index < ARRAY; index++) array[index] = c + index;";
const END: &str = "out[1] = a + 3 * b + 5 * c + 7 * d + uniform; out[2] = (u32)wide ^ (u32)(wide >> 32) ^ array[a % ARRAY];
out[3] = bits32(x) + 3 * bits32(y) + (u32)bits64(z) + (u32)(bits64(z) >> 32);";

/// Fills in a template. `#` is any number and `@` a small one; a capital counts only if it stands alone.
fn expand(template: &str, random: &mut Random, depth: u32, in_loop: bool) -> String {
    let characters: Vec<char> = format!(" {template} ").chars().collect();
    let is_in_word = |character: char| character.is_alphanumeric() || character == '_';
    let piece = |window: &[char]| match window[1] {
        '#' => (random.next() as u32).to_string(),
        '@' => random.below(32).to_string(),
        other if is_in_word(window[0]) || is_in_word(window[2]) => other.to_string(),
        letter @ ('S' | 'B') => {
            statements(random, depth.saturating_sub(1), in_loop || letter == 'B')
        }
        letter => match EXPRESSIONS.iter().find(|kind| kind.0 == letter) {
            Some((_, leaves, _)) if depth == 0 || random.one_in(4) => {
                expand(random.pick(leaves), random, 0, false)
            }
            Some((_, _, compounds)) => {
                expand(random.pick(compounds), random, depth.min(2) - 1, false)
            }
            None => letter.to_string(),
        },
    };
    characters.windows(3).map(piece).collect()
}

fn statements(random: &mut Random, depth: u32, in_loop: bool) -> String {
    let count = 1 + random.below(2);
    let statement = |_| match random.below(6) {
        0 if in_loop => {
            expand(random.pick(&["if (C) break;", "if (C) continue;"]), random, 1, true)
        }
        ..3 if depth > 0 => expand(random.pick(COMPOUNDS), random, depth, in_loop),
        _ => expand(random.pick(ASSIGNMENTS), random, 2, in_loop),
    };
    (0..count).map(statement).collect::<Vec<_>>().join("\n")
}

/// The kernel `kernel_SEED`.
pub fn kernel(seed: u64) -> String {
    let random = &mut Random(seed);
    let helper = expand(
        "if (C) return U; for (u32 left = b % 3; left; left--) a += U; return a;",
        random,
        0,
        false,
    );
    let inlining = if random.one_in(3) { "static __attribute__((noinline))" } else { "INLINE" };
    let (array, body) = (random.pick(&[1, 4, 12, 40]), expand("S S S", random, 4, false));
    format!(
        "#define ARRAY {array}\n#define helper(a, b) helper_{seed}(a, b, in, id, group)
{inlining} u32 helper_{seed}(u32 a, u32 b, GLOBAL const u32 *in, u32 id, u32 group) {{ u32 c = a * b, d = ~b, uniform = group; {helper} }}
INLINE void kernel_{seed}_body(GLOBAL const u32 *restrict in, GLOBAL u32 *restrict out, u32 id, u32 group) {{\n{START}\n{body}\n{END}\n}}
KERNEL(kernel_{seed})\n#undef ARRAY\n#undef helper\n"
    )
}
