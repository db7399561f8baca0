//! The image and export encodings.

use shadelift_ir::{Error, Result};

use super::{Cache, Decoded, Export, Fields, Image, MAX_IMAGE_ADDRESSES, Reader, SHAPES, Word};
use crate::opcodes::image_operands::*;
use crate::opcodes::{Family, Meaning, Texel};

impl Reader<'_> {
    pub(super) fn image(&mut self, word: Word) -> Result<Decoded> {
        let opcode = self.opcode(Family::Mimg, word.field(18, 7) | word.field(0, 1) << 7)?;
        let Meaning::Image(texel, operands) = opcode.meaning else {
            return Err(Error::internal("an image opcode has no image meaning"));
        };
        let second = self.word()?;
        let extra_words = word.field(1, 2) as usize;
        let samples =
            matches!(texel, Texel::Sample | Texel::Gather | Texel::GatherRow | Texel::Level);
        let mut image = Image {
            data: second.byte(8, 8),
            data_count: 0,
            addresses: std::array::from_fn(|index| second.byte(0, 8).wrapping_add(index as u8)),
            address_count: 0,
            scattered: extra_words != 0,
            descriptor: second.byte(16, 5) * 4,
            sampler: samples.then(|| second.byte(21, 5) * 4),
            channels: word.byte(8, 4),
            shape: word.byte(3, 3),
            unnormalized: word.flag(12),
            short_descriptor: word.flag(15),
            half_addresses: second.flag(30),
            half_data: second.flag(31),
            status: word.flag(16),
            level_warning: word.flag(17),
            cache: Cache {
                coherent: word.flag(13),
                streaming: word.flag(25),
                device_coherent: word.flag(7),
            },
        };
        for registers in image.addresses[1..].chunks_exact_mut(4).take(extra_words) {
            registers.copy_from_slice(&self.word()?.0.to_le_bytes());
        }
        image.data_count = data_count(&image, texel);
        image.address_count = address_count(&image, texel, operands);
        let room = if image.scattered { 1 + 4 * extra_words } else { MAX_IMAGE_ADDRESSES };
        if usize::from(image.address_count) > room {
            return Err(Error::malformed(format!(
                "{} needs {} address registers and names {room}",
                opcode.name, image.address_count
            )));
        }
        Ok((Family::Mimg, opcode, Fields::Image(image)))
    }

    pub(super) fn export(&mut self, word: Word) -> Result<Decoded> {
        let fields = Export {
            target: word.byte(4, 6),
            channels: word.byte(0, 4),
            sources: self.word()?.0.to_le_bytes(),
            compressed: word.flag(10),
            done: word.flag(11),
            valid_mask: word.flag(12),
        };
        Ok((Family::Exp, self.opcode(Family::Exp, 0)?, Fields::Export(fields)))
    }
}

fn data_count(image: &Image, texel: Texel) -> u8 {
    let channels = match texel {
        Texel::IntersectRay(_) => return 4,
        Texel::Gather | Texel::GatherRow => 4,
        _ => image.channels.count_ones().max(1) as u8,
    };
    let registers = if image.half_data { channels.div_ceil(2) } else { channels };
    registers + u8::from(image.status)
}

fn address_count(image: &Image, texel: Texel, operands: u16) -> u8 {
    let packed = |count: u8, halves: bool| if halves { count.div_ceil(2) } else { count };
    let has = |operand: u16| u8::from(operands & operand != 0);
    let shape = &SHAPES[usize::from(image.shape)];
    let coordinates = match texel {
        // The extent and the origin, then the direction and its inverse.
        Texel::IntersectRay(pointer) => return pointer + 4 + packed(6, image.half_addresses),
        Texel::Size => 0,
        _ => shape.coordinates,
    };
    let gradients = 2 * packed(shape.gradients, operands & HALF_GRADIENTS != 0);
    has(OFFSET)
        + has(BIAS)
        + has(COMPARE)
        + has(GRADIENTS) * gradients
        + packed(coordinates + has(LEVEL | LEVEL_CLAMP), image.half_addresses)
}
