//! Loads, stores and atomic operations, once an instruction has worked out where they go.

use shadelift_ir::{Builder, Flags, Op, Place, ResourceId, Type as Width, Value, VaryingId};

use super::Wave;
use super::atomics::Atomic;
use super::format::Format;
use crate::decode::Cache;
use crate::opcodes::{Access, Opcode, Part, Type};
use crate::semantics::scalar::{joined, parted};

/// Up to four words. The rest are absent.
pub(super) type Data = [Value; 4];
pub(super) const NO_DATA: Data = [Value::NONE; 4];

/// No binding reaches this offset, nor does any instruction's own offset wrap round from it.
pub(super) const BEYOND: u32 = 0xffff_0000;

/// Where an access goes.
#[derive(Clone, Copy)]
pub(super) struct Location {
    pub(super) place: Place,
    /// The bytes from here that the guest's bounds check allows. Absent if there is no check.
    pub(super) room: Value,
    /// The bytes from one word to the next. Absent if they are adjacent.
    pub(super) word_stride: Value,
    /// In a binding, the two terms of the offset. [`BEYOND`] in place of the first, which neighbouring
    /// accesses share, puts an access out of range for less than a branch round it costs.
    pub(super) parts: Option<(Value, u32)>,
    /// The input that the host has loaded from here.
    pub(super) attribute: Option<VaryingId>,
}

impl Location {
    pub(super) fn new(resource: ResourceId, offset: Value, alignment: u32) -> Self {
        let place = Place { alignment: alignment as u8, ..Place::new(resource, offset) };
        Self { place, room: Value::NONE, word_stride: Value::NONE, parts: None, attribute: None }
    }

    /// `glc` makes a load see what other workgroups have written.
    pub(super) fn cached(mut self, cache: Cache) -> Self {
        self.place.flags = Flags::VOLATILE.when(cache.coherent);
        self
    }

    pub(super) fn has_room(&self, builder: &mut Builder, bytes: Value) -> Value {
        match self.room.present() {
            Some(room) => builder.binary(Op::ULessEqual, bytes, room),
            None => builder.bool(true),
        }
    }

    fn fits(&self, builder: &mut Builder, bytes: u32) -> Value {
        let bytes = builder.u32(bytes);
        self.has_room(builder, bytes)
    }

    /// The same place if the access `fits`, and else one that is out of range, so that it needs no check.
    pub(super) fn steered(&self, builder: &mut Builder, fits: Value) -> Option<Self> {
        let (base, rest) = self.parts.filter(|_| self.attribute.is_none())?;
        let beyond = builder.u32(BEYOND);
        let base = builder.select(fits, base, beyond);
        let place = Place { offset: builder.binary_with(Op::Add, base, rest.into()), ..self.place };
        Some(Self { place, room: Value::NONE, parts: None, ..*self })
    }

    /// As [`Self::steered`], if the first piece of an access fits only where all of it does.
    fn steered_whole(&self, builder: &mut Builder, piece: u32, count: u32) -> Self {
        if self.room.is_none() {
            return *self;
        }
        let [first, all] = [1, count].map(|count| self.fits(builder, piece * count));
        (first == all).then(|| self.steered(builder, all)).flatten().unwrap_or(*self)
    }

    /// A promise of more than a word would let the host drop the words that fit along with the others.
    fn unless_partial(&self) -> Place {
        let most = if self.room.is_none() { self.place.alignment } else { 4 };
        Place { alignment: self.place.alignment.min(most), ..self.place }
    }

    pub(super) fn word(&self, builder: &mut Builder, index: u32) -> Place {
        let stride = self.word_stride.present().unwrap_or_else(|| builder.u32(4));
        let distance = builder.binary_with(Op::Mul, stride, index.into());
        let distance = builder.resize(builder.type_of(self.place.offset), distance);
        let step = if self.word_stride.is_none() { 4 * index } else { 4 * index.min(1) };
        let alignment = 1 << (u32::from(self.place.alignment) | step).trailing_zeros();
        Place { offset: builder.add(self.place.offset, distance), alignment, ..self.place }
    }

    /// Each word is checked on its own. A narrow value is extended to a word.
    pub(super) fn load(&self, builder: &mut Builder, kind: Type) -> Data {
        let mut words = NO_DATA;
        let count = kind.registers();
        let width = if kind.bits() < 32 { kind.width() } else { Width::B32 };
        let this = self.steered_whole(builder, width.bytes(), count);
        let tuple = (self.word_stride.is_none() && self.attribute.is_none())
            .then(|| builder.load_tuple(this.unless_partial(), width, count as usize));
        for (index, word) in (0..count).zip(&mut words) {
            let value = match (tuple, self.attribute) {
                (Some(tuple), _) => builder.extract(tuple, index),
                // With a format that is known only as the shader runs, every size is asked for.
                (_, Some(input)) => {
                    let last = u32::from(builder.interface[input].components) - 1;
                    builder.input(input, Value::NONE, index.min(last))
                }
                _ => {
                    let place = self.word(builder, index);
                    builder.load(place, width)
                }
            };
            let value = if kind.is_signed() {
                builder.resize_signed(Width::B32, value)
            } else {
                builder.resize(Width::B32, value)
            };
            let fits = this.fits(builder, (index + 1) * width.bytes());
            *word = builder.keep_if(fits, value);
        }
        words
    }

    pub(super) fn store(&self, builder: &mut Builder, kind: Type, words: Data) {
        let words = &words[..kind.registers() as usize];
        let width = if kind.bits() < 32 { kind.width() } else { Width::B32 };
        let whole = self.steered_whole(builder, width.bytes(), words.len() as u32);
        if width == Width::B32 && whole.room.is_none() && self.word_stride.is_none() {
            return builder.store(whole.place, words);
        }
        for (index, &word) in (0..).zip(words) {
            let value = builder.resize(width, word);
            let this = self.steered_whole(builder, (index + 1) * width.bytes(), 1);
            let (place, fits) =
                (this.word(builder, index), this.fits(builder, (index + 1) * width.bytes()));
            builder.when(fits, |builder| builder.store(place, &[value]));
        }
    }

    /// Gives the old value. `words` holds the operand, and then the second operand if there is one.
    pub(super) fn atomic(&self, builder: &mut Builder, atomic: Atomic, words: Data) -> Data {
        let kind = atomic.kind;
        let [operand, second] = match kind.bits() {
            64 => [0, 2].map(|first| joined(builder, [words[first], words[first + 1]])),
            _ => [words[0], words[1]],
        };
        let this = self.steered_whole(builder, kind.bits() / 8, 1);
        let (fits, zero) = (this.fits(builder, kind.bits() / 8), builder.constant(kind.width(), 0));
        let place = Place { flags: self.place.flags.only(Flags::NON_UNIFORM), ..this.place };
        let old = builder.guarded(fits, zero, |builder| {
            atomic.perform(builder, [operand, second], |builder, op, [operand, second]| {
                builder.atomic(op, place, kind.width(), operand, second)
            })
        });
        let [low, high] = parted(builder, old);
        [low, high, Value::NONE, Value::NONE]
    }
}

/// What a vector memory instruction does, apart from where.
pub(super) struct Request {
    pub(super) access: Access,
    /// Of what is loaded, or of one operand.
    pub(super) kind: Type,
    pub(super) data: Data,
    pub(super) format: Option<Format>,
    atomic: Option<Atomic>,
}

impl Request {
    /// The bytes that are in range or out of it together, unless a format decides.
    pub(super) fn piece(&self) -> Option<u32> {
        match self.access {
            Access::LoadFormat(..) | Access::StoreFormat(..) => None,
            Access::Atomic(_) => Some(self.kind.bits() / 8),
            _ => Some((self.kind.bits() / 8).min(4)),
        }
    }

    pub(super) fn perform(&self, builder: &mut Builder, location: &Location) -> Data {
        if let Some(atomic) = self.atomic {
            return location.atomic(builder, atomic, self.data);
        }
        match (self.access, &self.format) {
            (Access::LoadFormat(count, part), Some(format)) => {
                return format.load(builder, location, count, part);
            }
            (Access::StoreFormat(count, part), Some(format)) => {
                format.store(builder, location, count, part, self.data)
            }
            (access, _) if access.only_reads() => return location.load(builder, self.kind),
            (access, _) => {
                let mut words = self.data;
                if access == Access::Store(Part::High) {
                    words[0] = builder.binary_with(Op::UShr, words[0], 16);
                }
                location.store(builder, self.kind, words);
            }
        }
        NO_DATA
    }
}

/// What `then` gives if the condition holds, and else what `otherwise` gives, if anything.
pub(super) fn choose(
    builder: &mut Builder,
    condition: Value,
    then: impl FnOnce(&mut Builder) -> Data,
    otherwise: impl FnOnce(&mut Builder) -> Data,
) -> Data {
    let variables = [(); 4].map(|()| builder.unset_variable(Width::B32));
    let assign = |builder: &mut Builder, words: Data| {
        variables
            .into_iter()
            .zip(words)
            .filter(|(_, word)| word.is_some())
            .for_each(|(variable, word)| builder.set(variable, word));
        words
    };
    builder.begin_if(condition);
    let first = then(builder);
    let first = assign(builder, first);
    builder.begin_else();
    let second = otherwise(builder);
    let second = assign(builder, second);
    builder.end_if();
    [0, 1, 2, 3].map(|index| {
        if first[index].is_some() || second[index].is_some() {
            builder.get(variables[index])
        } else {
            Value::NONE
        }
    })
}

impl Wave<'_, '_> {
    /// `data` are the registers after the address.
    pub(super) fn request(&mut self, opcode: &Opcode, access: Access, data: Data) -> Request {
        let kind = opcode.result.or(opcode.sources.last().copied()).unwrap_or(Type::U32);
        let atomic = match access {
            Access::Atomic(update) => Some(self.atomic(update, kind)),
            _ => None,
        };
        Request { access, kind, data, format: None, atomic }
    }

    /// What `body` gives in the active lanes. In the others it does not run, and gives anything.
    pub(super) fn when_active(&mut self, body: impl FnOnce(&mut Builder) -> Data) -> Data {
        let active = self.active();
        choose(self.builder, active, body, |_| NO_DATA)
    }

    /// The registers that hold a buffer or flat instruction's data.
    pub(super) fn data_words(&mut self, opcode: &Opcode, first: u8) -> Data {
        self.vector_words(first, opcode.sources.iter().map(|kind| kind.registers()).sum())
    }

    /// Puts what an access gave in the registers from `first`.
    pub(super) fn deliver(&mut self, access: Access, first: u8, mut words: Data) {
        match access {
            Access::Load(part) => words[0] = self.with_part(first, part, words[0]),
            // An odd channel leaves the rest of its register alone.
            Access::LoadFormat(count, part) if part != Part::Whole && count % 2 == 1 => {
                let last = count / 2;
                words[usize::from(last)] =
                    self.with_part(first.wrapping_add(last), part, words[usize::from(last)]);
            }
            _ => {}
        }
        self.set_vectors(first, &words);
    }
}
