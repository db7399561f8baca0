//! What a simdgroup does as one: 8x8 matrices, and copies to and from threadgroup memory.
//!
//! A matrix is spread over the 32 lanes, two neighbours of a row in each. With a lane's bits named
//! `e d c b a` from the top, it holds row `e c b` at the columns `d a 0` and `d a 1`.

use shadelift_ir::{BarrierScope, Error, Flags, Op, Result, Type, Value};

use super::Call;
use crate::lift::Lifter;
use crate::lift::memory::{Access, space};
use crate::lift::values::{Kind, Lanes, Run, Scalar, mismatch};
use crate::llvm::MATRIX_ELEMENTS_PER_THREAD as ELEMENTS;

const SIDE: usize = 8;
/// The bits of a lane that give its row, and those that give its columns.
const ROW_BITS: u64 = 0b10110;
const COLUMN_BITS: u64 = 0b01001;

/// The row bits of the lanes that hold a row.
fn lanes_of_row(row: usize) -> u64 {
    ((row & 4) << 2 | (row & 3) << 1) as u64
}

/// The column bits of the lanes that hold a column.
fn lanes_of_column(column: usize) -> u64 {
    ((column & 4) << 1 | (column & 2) >> 1) as u64
}

/// A rectangle of elements in memory.
#[derive(Clone, Copy)]
struct Tile {
    start: Scalar,
    /// In bytes, to the next column and to the next row.
    steps: [Value; 2],
}

impl Lifter<'_> {
    pub(super) fn matrix_intrinsic(&mut self, call: &Call<'_>) -> Result<Option<Run>> {
        let name = call.operation.strip_prefix("simdgroup_matrix_8x8_").unwrap_or(call.operation);
        let is_matrix = name != call.operation;
        Ok(Some(match (name, is_matrix) {
            ("multiply_accumulate" | "multiply", true) => self.multiply_matrices(call)?,
            ("init_filled" | "init_diag", true) => self.make_matrix(call, name == "init_diag")?,
            ("load", true) => {
                let (element, kind) =
                    (self.module.types.lanes(call.ty).0, self.lane_kind(call.ty)?);
                let [first, second] = self.matrix_places(call, 0, kind.bytes())?;
                let elements = [self.load(first, element)?, self.load(second, element)?];
                self.collect(ELEMENTS, |lifter, position| Ok(lifter.at(elements[position], 0)))?
            }
            ("store", true) => {
                let matrix = self.matrix(call, 0)?;
                for (position, access) in
                    self.matrix_places(call, 1, matrix.kind.bytes())?.into_iter().enumerate()
                {
                    let run = self.single(self.lane(matrix, position));
                    self.store_lanes(access, Lanes { run, ..matrix })?;
                }
                Run::default()
            }
            ("simdgroup_async_copy_1d", _) => {
                self.copy_row(call).and_then(|()| self.undefined(call.ty))?
            }
            ("simdgroup_async_copy_2d", _) => {
                self.copy_tile(call).and_then(|()| self.undefined(call.ty))?
            }
            ("get_null_simdgroup_event", _) => self.undefined(call.ty)?,
            ("wait_simdgroup_events", _) => {
                self.use_waves();
                self.emit_barrier(
                    BarrierScope::WAVE | BarrierScope::SHARED_MEMORY | BarrierScope::RESOURCES,
                );
                Run::default()
            }
            _ => return Ok(None),
        }))
    }

    fn matrix(&mut self, call: &Call<'_>, position: usize) -> Result<Lanes> {
        let matrix = self.lanes(call.argument(position)?)?;
        if matrix.len() == ELEMENTS && matrix.kind.is_float() { Ok(matrix) } else { mismatch() }
    }

    /// The column and row of this thread's first element.
    fn matrix_position(&mut self) -> [Value; 2] {
        let lane = self.lane_index();
        let mut gather = |parts: [(u64, u64); 2]| {
            let [high, low] = parts.map(|(shift, mask)| {
                let moved = self.builder.binary_with(Op::Shl, lane, 1);
                let moved = self.builder.binary_with(Op::UShr, moved, shift);
                self.builder.binary_with(Op::And, moved, mask)
            });
            self.builder.or(high, low)
        };
        // Each part is some bits of twice the lane, moved down.
        [gather([(2, 4), (0, 2)]), gather([(3, 4), (2, 3)])]
    }

    fn multiply_matrices(&mut self, call: &Call<'_>) -> Result<Run> {
        let (left, right, kind) =
            (self.matrix(call, 0)?, self.matrix(call, 1)?, self.lane_kind(call.ty)?);
        let addend = if call.arguments.len() > 2 { Some(self.matrix(call, 2)?) } else { None };
        let left = [self.float32(left, 0)?, self.float32(left, 1)?];
        let right = [self.float32(right, 0)?, self.float32(right, 1)?];
        let lane = self.lane_index();
        let builder = &mut *self.builder;
        let [own_row, own_columns] =
            [ROW_BITS, COLUMN_BITS].map(|bits| builder.binary_with(Op::And, lane, bits));
        let row_lanes: [Value; SIDE] =
            std::array::from_fn(|step| builder.binary_with(Op::Or, own_row, lanes_of_column(step)));
        let column_lanes: [Value; SIDE] = std::array::from_fn(|step| {
            builder.binary_with(Op::Or, own_columns, lanes_of_row(step))
        });
        // With nothing between the shuffles, a host that exchanges through memory can do them at once.
        let row: [Value; SIDE] = std::array::from_fn(|step| {
            builder.binary(Op::Shuffle, left[step % ELEMENTS], row_lanes[step])
        });
        let columns = right
            .map(|element| column_lanes.map(|lane| builder.binary(Op::Shuffle, element, lane)));
        builder.float_flags = builder.float_flags | Flags::CONTRACT;
        self.collect(ELEMENTS, |lifter, position| {
            let start =
                addend.map_or(Ok(Value::NONE), |addend| lifter.float32(addend, position))?;
            let start = start.present().unwrap_or_else(|| lifter.builder.f32(0.0));
            let terms = row.into_iter().zip(columns[position]);
            let sum = terms.fold(start, |sum, (left, right)| {
                lifter.builder.ternary(Op::FFma, left, right, sum)
            });
            lifter.round_to(kind, sum)
        })
    }

    fn make_matrix(&mut self, call: &Call<'_>, is_diagonal: bool) -> Result<Run> {
        let value = self.lanes(call.argument(0)?)?;
        let value = self.lane(value, 0).value;
        self.collect(ELEMENTS, |lifter, position| {
            if !is_diagonal {
                return Ok(value);
            }
            let [column, row] = lifter.matrix_position();
            let column = lifter.builder.binary_with(Op::Add, column, position as u64);
            let is_on_diagonal = lifter.builder.equal(column, row);
            Ok(lifter.builder.keep_if(is_on_diagonal, value))
        })
    }

    fn element_of(&mut self, tile: Tile, [column, row]: [Value; 2]) -> Scalar {
        let (across, down) =
            (self.builder.mul(column, tile.steps[0]), self.builder.mul(row, tile.steps[1]));
        let offset = self.builder.add(across, down);
        self.offset_by(tile.start, offset)
    }

    /// Where this thread's elements lie. The arguments from `first` on are a pointer, the elements in
    /// a row, an origin and whether to transpose; or, in newer modules, a pointer, a size, the two
    /// strides and an origin.
    fn matrix_places(
        &mut self,
        call: &Call<'_>,
        first: usize,
        bytes: u32,
    ) -> Result<[Access; ELEMENTS]> {
        let start = self.pointer(call.argument(first)?)?;
        let has_strides = self.lanes(call.argument(first + 1)?)?.len() > 1;
        let (strides, origin, transposes) = if has_strides {
            (
                self.word_pair(call, first + 2)?,
                self.word_pair(call, first + 3)?,
                self.builder.bool(false),
            )
        } else {
            let (transposes, 1) = self.integer(call.argument(first + 3)?)? else {
                return mismatch();
            };
            (
                [self.builder.u32(1), self.word_argument(call, first + 1)?],
                self.word_pair(call, first + 2)?,
                transposes,
            )
        };
        let mut tile = Tile {
            start,
            steps: strides.map(|stride| self.builder.binary_with(Op::Mul, stride, bytes.into())),
        };
        tile.start = self.element_of(tile, origin);
        let [across, down] = tile.steps;
        tile.steps = [
            self.builder.select(transposes, down, across),
            self.builder.select(transposes, across, down),
        ];
        let position = self.matrix_position();
        let first = self.element_of(tile, position);
        Ok([first, self.offset_by(first, tile.steps[0])].map(|pointer| Access::new(pointer, bytes)))
    }

    /// The size and alignment of a copy's elements.
    fn copied_element(&mut self, call: &Call<'_>) -> Result<(Value, u32)> {
        let align = self
            .module
            .constant_bits(call.argument(1)?)
            .map_or(1, |align| 1 << (align | 16).trailing_zeros());
        Ok((self.word_argument(call, 0)?, align))
    }

    /// Shares `count` elements out among the simdgroup's threads.
    fn for_own_elements(
        &mut self,
        count: Value,
        body: impl FnOnce(&mut Self, Value) -> Result<()>,
    ) -> Result<()> {
        let (rank, threads) = self.rank_and_count();
        self.repeat([rank, count, threads], body)
    }

    /// The arguments are the element's size and alignment, the target, the source and a count.
    fn copy_row(&mut self, call: &Call<'_>) -> Result<()> {
        let ((size, align), count) = (self.copied_element(call)?, self.word_argument(call, 4)?);
        let pointers = [self.pointer(call.argument(2)?)?, self.pointer(call.argument(3)?)?];
        self.for_own_elements(count, |lifter, element| {
            let offset = lifter.builder.mul(element, size);
            let [target, source] =
                pointers.map(|pointer| Access::new(lifter.offset_by(pointer, offset), align));
            lifter.copy(target, source, size, false)
        })
    }

    /// A pointer, the elements in a row, those between columns, and the tile's width and height.
    fn copied_tile(
        &mut self,
        call: &Call<'_>,
        first: usize,
        size: Value,
    ) -> Result<(Tile, [Value; 2])> {
        let strides = [self.word_argument(call, first + 2)?, self.word_argument(call, first + 1)?];
        let tile = Tile {
            start: self.pointer(call.argument(first)?)?,
            steps: strides.map(|stride| self.builder.mul(stride, size)),
        };
        Ok((tile, self.word_pair(call, first + 3)?))
    }

    /// After the element come the two tiles, an offset, and what lies outside the source: 0 for zeros,
    /// or 1 for its edge. A buffer is never written outside the source's extent.
    fn copy_tile(&mut self, call: &Call<'_>) -> Result<()> {
        let (size, align) = self.copied_element(call)?;
        let ((target, extent), (source, bounds)) =
            (self.copied_tile(call, 2, size)?, self.copied_tile(call, 6, size)?);
        if self
            .word_pair(call, 10)?
            .iter()
            .any(|&offset| self.builder.as_constant(offset) != Some(0))
        {
            return Err(Error::unsupported(
                "an asynchronous copy has an offset in its source tile",
            ));
        }
        let mode = self.word_argument(call, 11)?;
        let (count, clamps) =
            (self.builder.mul(extent[0], extent[1]), self.builder.is_not_zero(mode));
        let pads = self.lanes(call.argument(2)?)?.kind == Kind::Pointer(space::THREADGROUP);
        self.for_own_elements(count, |lifter, element| {
            let position =
                [Op::URem, Op::UDiv].map(|op| lifter.builder.binary(op, element, extent[0]));
            let inside =
                [0, 1].map(|axis| lifter.builder.binary(Op::ULess, position[axis], bounds[axis]));
            let clamped = [0, 1].map(|axis| {
                let last = lifter.builder.binary_with(Op::Sub, bounds[axis], 1);
                lifter.builder.binary(Op::UMin, position[axis], last)
            });
            let to = Access::new(lifter.element_of(target, position), align);
            let is_inside = lifter.builder.and(inside[0], inside[1]);
            let reads = lifter.builder.or(is_inside, clamps);
            lifter.builder.begin_if(reads);
            let from = Access::new(lifter.element_of(source, clamped), align);
            lifter.copy(to, from, size, false)?;
            if pads {
                lifter.builder.begin_else();
                let zero = lifter.builder.constant(Type::B8, 0);
                lifter.fill(to, zero, size)?;
            }
            lifter.builder.end_if();
            Ok(())
        })
    }
}
