#!/usr/bin/env python3
"""Write jobs that run MLX's kernels, with numpy's results as the expected values.

usage: mlx_jobs.py METALLIB FOLDER

Half and bfloat inputs are chosen so that the result is exact, or is rounded only once.
"""

import json
import math
import sys
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Array = NDArray[Any]
Size = tuple[int, int, int]

RANDOM = np.random.default_rng(5)
# Odd, so that the last thread of an elementwise kernel has a partial share.
COUNT = 251
ONE: Size = (1, 1, 1)


@dataclass
class Job:
    """One dispatch. The arrays are by buffer slot; an output starts as zeros."""

    entry: str
    workgroups: Size
    workgroup_size: Size
    inputs: Mapping[int, Array]
    outputs: Mapping[int, Array]
    tolerance: float | None = None
    constants: Mapping[int, bool | int] = field(default_factory=dict)


def i32(*numbers: int) -> Array:
    return np.array(numbers, np.int32)


def i64(*numbers: int) -> Array:
    return np.array(numbers, np.int64)


def f32(numbers: ArrayLike) -> Array:
    return np.array(numbers, np.float32, ndmin=1)


def floats(*shape: int, scale: float = 1.0) -> Array:
    return f32(RANDOM.standard_normal(shape) * scale)


def integers(dtype: DTypeLike, low: int, high: int, *shape: int) -> Array:
    return RANDOM.integers(low, high, shape).astype(dtype)


def to_bfloat(numbers: Array) -> Array:
    """The bits of the nearest bfloat, with ties to even."""
    bits = f32(numbers).view(np.uint32)
    return ((bits + 0x7FFF + (bits >> 16 & 1)) >> 16).astype(np.uint16)


def from_bfloat(bits: Array) -> Array:
    return (bits.astype(np.uint32) << 16).view(np.float32)


def elementwise(entry: str, inputs: Sequence[Array], outputs: Sequence[Array], tolerance: float | None = None) -> Job:
    slots = {**dict(enumerate(inputs)), len(inputs) + len(outputs): i32(COUNT)}
    results = dict(enumerate(outputs, len(inputs)))
    if entry.startswith(("vn_", "vvn_")):
        threads = math.ceil(COUNT * inputs[0].itemsize / 8)
        return Job(entry, ONE, (threads, 1, 1), slots, results, tolerance)
    return Job(entry, ONE, (COUNT, 1, 1), slots, results, tolerance)


def unary_jobs() -> Iterator[Job]:
    wide, positive = floats(COUNT, scale=1e4), np.abs(floats(COUNT, scale=50)) + f32(1e-3)
    near, unit = floats(COUNT, scale=3), f32(RANDOM.uniform(-1, 1, COUNT))
    functions: list[tuple[str, Any, Array]] = [
        ("Sin", np.sin, wide),
        ("Exp", np.exp, floats(COUNT, scale=20)),
        ("Log", np.log, positive),
        ("Tanh", np.tanh, near),
        ("ArcCos", np.arccos, unit),
        ("ArcSinh", np.arcsinh, wide),
        ("Erf", np.vectorize(math.erf), near),
    ]
    for name, function, x in functions:
        yield elementwise(f"v_{name}float32float32", [x], [f32(function(x.astype(float)))], 2e-6)
    halves = floats(COUNT, scale=9).astype(np.float16)
    yield elementwise("v_Floorfloat16float16", [halves], [np.floor(halves)])
    yield elementwise("v_copyfloat32bfloat16", [wide], [to_bfloat(wide)])
    yield elementwise("v_copyfloat32float16", [near], [near.astype(np.float16)])
    longs = integers(np.int64, -(2**62), 2**62, COUNT)
    yield elementwise("v_copyint64float32", [longs], [longs.astype(np.float32)])


def binary_jobs() -> Iterator[Job]:
    left, right = (integers(np.int8, -128, 128, COUNT) for _ in range(2))
    yield elementwise("vvn_Addint8", [left, right], [left + right])
    left, right = (integers(np.uint8, 0, 256, COUNT) for _ in range(2))
    yield elementwise("vv_Lessuint8", [left, right], [left < right])
    left, right = integers(np.uint64, 0, 2**63, COUNT), integers(np.uint64, 1, 2**40, COUNT)
    yield elementwise("vv_Divideuint64", [left, right], [left // right])
    left, right = integers(np.int32, 0, 10**9, COUNT), integers(np.int32, 1, 999, COUNT)
    yield elementwise("vv_DivModint32", [left, right], np.divmod(left, right))
    left, right = to_bfloat(floats(COUNT)), to_bfloat(floats(COUNT))
    product = to_bfloat(from_bfloat(left) * from_bfloat(right))
    yield elementwise("vv_Multiplybfloat16", [left, right], [product])
    left, right = np.abs(floats(COUNT, scale=9)), floats(COUNT, scale=6)
    yield elementwise("vv_Powerfloat32", [left, right], [f32(left.astype(float) ** right)], 3e-6)
    left, right = floats(COUNT, scale=1e3), floats(COUNT)
    yield elementwise("vv_Remainderfloat32", [left, right], [np.remainder(left, right)])
    left, right = (floats(COUNT * 2).view(np.complex64) for _ in range(2))
    yield elementwise("vv_Multiplycomplex64", [left, right], [left * right], 1e-6)
    left, right = (floats(COUNT).astype(np.float16) for _ in range(2))
    mask = integers(np.bool_, 0, 2, COUNT)
    yield elementwise("v_Selectfloat16", [mask, left, right], [np.where(mask, left, right)])


def strided_jobs() -> Iterator[Job]:
    block = integers(np.int16, -30000, 30000, 5, 4, 6)
    inputs = {0: block, 3: i64(1, 24, 6)}
    yield Job("g3_copyint16int16", (1, 1, 2), (4, 5, 3), inputs, {1: block.transpose(2, 0, 1)})
    left, right = integers(np.int32, -99, 99, 2, 3, 4, 6), integers(np.int32, -99, 99, 3, 1, 6)
    inputs = {0: left, 1: right, 3: i32(2, 3, 4, 6), 4: i64(72, 24, 6, 1), 5: i64(0, 6, 0, 1)}
    inputs[6] = i32(4)
    yield Job("gn2_Subtractint32", (1, 1, 3), (3, 4, 2), inputs, {2: left - right})
    inputs = {0: np.array([-700], np.int16), 1: np.array([13], np.int16)}
    steps = np.arange(128, dtype=np.int16) * 13 - 700
    yield Job("arangeint16", (2, 1, 1), (64, 1, 1), inputs, {2: steps})


def reduction_jobs() -> Iterator[Job]:
    sizes = {2: i64(1000), 3: i64(1000)}
    x = integers(np.int8, -128, 100, 1000)
    yield Job("all_reduce_maxint8", ONE, (64, 1, 1), {0: x, **sizes}, {1: x.max(keepdims=True)})
    x = integers(np.int64, -(2**50), 2**50, 1000)
    yield Job("all_reduce_sumint64", ONE, (96, 1, 1), {0: x, **sizes}, {1: x.sum(keepdims=True)})
    x = integers(np.float16, -4, 5, 8, 300)
    inputs = {0: x, 2: i64(300), 3: i64(8)}
    yield Job("row_reduce_simple_sumfloat16", (1, 2, 1), (64, 1, 1), inputs, {1: x.sum(1)})
    columns = {2: i64(50), 3: i64(30), 4: i32(1), 5: i64(0), 6: i32(1), 7: i32(50), 8: i64(30)}
    columns |= {9: i32(1), 10: i64(1)}
    x = integers(np.int32, -999, 999, 50, 30)
    entry, sums = "col_reduce_small_1_reduce_sumint32", x.sum(0, np.int32)
    yield Job(entry, ONE, (8, 1, 1), {0: x, **columns}, {1: sums})
    x = floats(50, 30)
    entry = "col_reduce_looped_1_32_32_reduce_maxfloat32"
    yield Job(entry, ONE, (256, 1, 1), {0: x, **columns, 11: i64(0)}, {1: x.max(0)})
    x = to_bfloat(floats(3, 200))
    inputs = {0: x, 2: i32(3), 3: i64(200), 4: i64(1), 5: i64(1), 6: i64(1), 7: i64(200)}
    places = from_bfloat(x).argmin(1).astype(np.uint32)
    yield Job("argmin_bfloat16", (1, 3, 1), (64, 1, 1), inputs, {1: places})


def scan_and_sort_jobs() -> Iterator[Job]:
    x = integers(np.int16, -30000, 30000, 2, 300)
    greatest = np.maximum.accumulate(x[:, ::-1], 1)[:, ::-1]
    later = np.append(greatest[:, 1:], np.full((2, 1), -32768, np.int16), 1)
    entry = "contig_scan_reverse_exclusive_max_int16_int16"
    yield Job(entry, (1, 2, 1), (64, 1, 1), {0: x, 2: i64(300)}, {1: later})
    x = integers(np.int64, -(2**50), 2**50, 2, 300)
    entry = "contig_scan_inclusive_sum_int64_int64"
    yield Job(entry, (1, 2, 1), (64, 1, 1), {0: x, 2: i64(300)}, {1: x.cumsum(1)})
    x = integers(np.int32, -999, 999, 70, 20)
    inputs = {0: x, 2: i64(70), 3: i64(20), 4: i64(1), 5: i64(1400)}
    entry = "strided_scan_inclusive_sum_int32_int32"
    yield Job(entry, ONE, (256, 1, 1), inputs, {1: x.cumsum(0, np.int32)})
    x = floats(2, 100).astype(np.float16)
    inputs = {0: x, 2: i32(100), 3: i32(1), 4: i32(1), 5: i32(100), 6: i32(100)}
    order = x.argsort(1, kind="stable").astype(np.uint32)
    yield Job("carg_block_sort_float16_uint32_bn32_tn4", (1, 2, 1), (32, 1, 1), inputs, {1: order})


def softmax(x: Array) -> Array:
    powers = np.exp(x - x.max(-1, keepdims=True))
    return f32(powers / powers.sum(-1, keepdims=True))


def network_jobs() -> Iterator[Job]:
    rows: Size = (2, 1, 1)
    x, weights, biases = floats(2, 250, scale=3), floats(250), floats(250)
    totals = f32(np.log(np.exp(x.astype(float)).sum(1)))
    yield Job("block_logsumexp_float32", rows, (64, 1, 1), {0: x, 2: i32(250)}, {1: totals}, 1e-5)
    # With fewer than 32 simdgroups this kernel reads threadgroup memory that it never wrote.
    long = floats(2, 5000, scale=3)
    inputs = {0: long, 2: i32(5000)}
    yield Job("looped_softmax_float32", rows, (1024, 1, 1), inputs, {1: softmax(long)}, 1e-6)
    inputs = {0: x, 1: i32(7, 249), 3: i32(250)}
    losses = totals - x[[0, 1], [7, 249]]
    yield Job("cross_entropy_float32", rows, (64, 1, 1), inputs, {2: losses}, 1e-5)
    normal = (x - x.mean(1, keepdims=True)) / np.sqrt(x.var(1, keepdims=True) + f32(1e-5))
    inputs = {0: x, 1: weights, 2: biases, 4: f32(1e-5), 5: i32(250), 6: i32(1), 7: i32(1)}
    yield Job("layer_normfloat32", rows, (32, 1, 1), inputs, {3: normal * weights + biases}, 1e-5)
    pairs = floats(3, 32).view(np.complex64)
    turned = (pairs * np.exp(9j * 1e4 ** -(np.arange(16) / 16))).astype(np.complex64)
    inputs = {0: pairs, 2: i32(9), 3: f32(1), 4: i64(32), 10: f32(math.log2(1e4))}
    yield Job("rope_single_float32", ONE, (16, 3, 1), inputs, {1: turned}, 1e-3, {1: True, 2: True})
    query, keys, values = floats(64), floats(70, 64), floats(70, 64)
    inputs = {0: query, 1: keys, 2: values, 4: i32(1), 5: i32(70), 10: f32(0.125)}
    inputs |= {6: i64(70 * 64), 7: i64(64), 8: i64(70 * 64), 9: i64(64)}
    attended = {3: softmax(keys @ query / 8) @ values}
    constants = {**dict.fromkeys(range(20, 26), False), 27: 0}
    yield Job("sdpa_vector_float_64_64", ONE, (1024, 1, 1), inputs, attended, 1e-5, constants)


def matrix_jobs() -> Iterator[Job]:
    left, right = integers(np.float16, -4, 5, 45, 40), integers(np.float16, -4, 5, 38, 40)
    shape = i32(45, 38, 40, 40, 40, 38, 2, 2, 0, 0, 0, 0, 0, 0, 0, 2, 1, 0)
    entry = "steel_gemm_fused_nt_float16_float16_bm32_bn32_bk16_wm2_wn2"
    constants = dict.fromkeys([10, 100, 110, 200, 201, 202], False)
    inputs = {0: left, 1: right, 4: shape}
    yield Job(entry, (2, 2, 1), (32, 2, 2), inputs, {3: left @ right.T}, None, constants)
    matrix, vector = floats(70, 16), floats(70)
    inputs = {0: matrix, 1: vector, 4: i32(70), 5: i32(16), 6: i32(16), 11: i64(0), 12: i64(0)}
    entry = "gemv_t_float32_bm1_bn2_sm8_sn4_tm4_tn1_nc0_axpby0"
    yield Job(entry, (2, 1, 1), (32, 2, 1), inputs, {3: vector @ matrix}, 1e-5)
    signal = floats(4, 128).view(np.complex64)
    spectrum = {1: np.fft.fft(signal).astype(np.complex64)}
    plan: dict[int, bool | int] = {0: False, 1: True, 2: 8, **dict.fromkeys(range(4, 13), 0), 6: 2}
    inputs = {0: signal, 2: i32(64), 3: i32(4)}
    yield Job("fft_mem_256_float2_float2", ONE, (1, 4, 8), inputs, spectrum, 2e-3, plan)


def quantized(bits: int, rows: int, columns: int, group: int) -> tuple[dict[int, Array], Array]:
    """Packed weights with their scales and biases, and the matrix that they stand for."""
    levels = integers(np.uint8, 0, 1 << bits, rows, columns)
    scales, biases = floats(rows, columns // group), floats(rows, columns // group)
    fields = np.unpackbits(levels[..., None], -1, bits, "little")
    matrix = levels * scales.repeat(group, 1) + biases.repeat(group, 1)
    return {0: np.packbits(fields, bitorder="little"), 1: scales, 2: biases}, matrix


def quantized_jobs() -> Iterator[Job]:
    packed, matrix = quantized(3, 4, 64, 32)
    yield Job("affine_dequantize_float_gs_32_b_3_hgs_0", ONE, (32, 1, 1), packed, {3: matrix}, 1e-6)
    (packed, matrix), x = quantized(4, 64, 64, 64), floats(64)
    inputs = {**packed, 3: x, 5: i32(64), 6: i32(64)}
    entry = "affine_qmv_quad_float_gs_64_b_4_d_64_batch_0"
    yield Job(entry, ONE, (32, 1, 1), inputs, {4: matrix @ x}, 1e-4)
    (packed, matrix), x = quantized(4, 32, 128, 64), floats(20, 128)
    inputs = {**packed, 3: x, 5: i32(128), 6: i32(32), 7: i32(20)}
    entry = "affine_qmm_t_float_gs_64_b_4_hgs_0_alN_1_batch_0_bm_32_bn_32"
    yield Job(entry, ONE, (32, 2, 2), inputs, {4: x @ matrix.T}, 2e-4)


def whole_words(array: Array) -> bytes:
    data = array.tobytes()
    return data + bytes(-len(data) % 4)


def write(job: Job, library: Path, folder: Path) -> None:
    def stored(suffix: str, array: Array) -> dict[str, Any]:
        (folder / f"{job.entry}.{suffix}").write_bytes(whole_words(array))
        return {"file": f"{job.entry}.{suffix}"}

    buffers = {f"buffer{slot}": stored(f"buffer{slot}", x) for slot, x in job.inputs.items()}
    tolerance = {"tolerance": job.tolerance} if job.tolerance else {}
    expect = {}
    for slot, array in job.outputs.items():
        buffers[f"buffer{slot}"] = {"zeros": len(whole_words(array))}
        expect[f"buffer{slot}"] = stored(f"expected{slot}", array) | tolerance
    fields = {
        "about": f"MLX's {job.entry} against numpy.",
        "shader": str(library),
        "entry": job.entry,
        "workgroups": job.workgroups,
        "workgroup_size": job.workgroup_size,
        "constants": job.constants,
        "buffers": buffers,
        "expect": expect,
    }
    (folder / f"{job.entry}.json").write_text(json.dumps(fields, indent=1))


def main(library: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    families = [unary_jobs, binary_jobs, strided_jobs, reduction_jobs, scan_and_sort_jobs]
    for family in [*families, network_jobs, matrix_jobs, quantized_jobs]:
        for job in family():
            write(job, library.resolve(), folder)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), Path(sys.argv[2]))
