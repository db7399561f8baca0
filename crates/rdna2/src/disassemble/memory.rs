//! Memory, image and export instructions as text.

use std::fmt;

use super::{Line, Span};
use crate::decode::{
    Buffer, Cache, DataShare, Export, Flat, Image, SHAPES, ScalarMemory, register,
};
use crate::opcodes::{Access, Family, Meaning, Texel, Type};

impl Line<'_, '_> {
    pub(super) fn scalar_memory(&mut self, fields: &ScalarMemory) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let Some((base, data)) = opcode.sources.split_first() else {
            return opcode
                .result
                .map_or(Ok(()), |kind| self.scalars(fields.data, kind.registers()));
        };
        match self.data_registers(data) {
            0 => {}
            _ if data == [Type::Immediate] => self.operand(fields.data)?,
            count => self.scalars(fields.data, count)?,
        }
        self.scalars(fields.base, base.registers())?;
        let sign = if fields.offset < 0 { "-" } else { "" };
        let offset = format_args!("{sign}{:#x}", fields.offset.unsigned_abs());
        if fields.register_offset == register::NULL && fields.offset != 0 {
            self.operand(offset)?;
        } else {
            self.scalars(fields.register_offset, 1)?;
            if fields.offset != 0 {
                self.modifier(format_args!("offset:{offset}"))?;
            }
        }
        if opcode.meaning == Meaning::Nothing { Ok(()) } else { self.cache(fields.cache) }
    }

    /// The size of a field that holds the data on the way in, and the result on the way out.
    fn data_registers(&self, data: &[Type]) -> u32 {
        let result = self.instruction.opcode.result.map_or(0, Type::registers);
        result.max(data.iter().map(|kind| kind.registers()).sum())
    }

    fn cache(&mut self, cache: Cache) -> fmt::Result {
        self.flags(&[
            (cache.coherent, "glc"),
            (cache.streaming, "slc"),
            (cache.device_coherent, "dlc"),
        ])
    }

    pub(super) fn data_share(&mut self, fields: &DataShare) -> fmt::Result {
        let opcode = self.instruction.opcode;
        if let Some(result) = opcode.result {
            self.vectors(fields.destination, result.registers())?;
        }
        for (first, kind) in fields.sources.into_iter().zip(opcode.sources) {
            self.vectors(first, kind.registers())?;
        }
        match opcode.meaning {
            Meaning::Nothing => return Ok(()),
            Meaning::Memory(Access::Paired(_)) => {
                self.number("offset0", fields.offset & 0xff)?;
                self.number("offset1", fields.offset >> 8)?;
            }
            _ => self.number("offset", fields.offset)?,
        }
        self.flags(&[(fields.global, "gds")])
    }

    pub(super) fn buffer(&mut self, fields: &Buffer) -> fmt::Result {
        let opcode = self.instruction.opcode;
        if matches!(opcode.meaning, Meaning::InvalidateCache(_)) {
            return Ok(());
        }
        if !fields.to_lds {
            let status = u32::from(fields.status);
            self.vectors(fields.data, self.data_registers(opcode.sources) + status)?;
        }
        match u32::from(fields.has_index) + u32::from(fields.has_offset) {
            0 => self.operand("off")?,
            count => self.vectors(fields.address, count)?,
        }
        self.scalars(fields.descriptor, 4)?;
        self.operand(Span(fields.scalar_offset, 1))?;
        if let Some(format) = fields.format {
            self.modifier(format_args!("format:{format}"))?;
        }
        self.flags(&[(fields.has_index, "idxen"), (fields.has_offset, "offen")])?;
        self.number("offset", fields.offset)?;
        self.cache(fields.cache)?;
        self.flags(&[(fields.to_lds, "lds"), (fields.status, "tfe")])
    }

    pub(super) fn flat(&mut self, fields: &Flat) -> fmt::Result {
        let opcode = self.instruction.opcode;
        let family = self.instruction.family;
        let returns = !fields.to_lds && (opcode.sources.is_empty() || fields.cache.coherent);
        if let Some(result) = opcode.result.filter(|_| returns) {
            self.vectors(fields.destination, result.registers())?;
        }
        let address_words = if family == Family::Scratch { 1 } else { 2 };
        match fields.address {
            Some(first) if fields.scalar_address.is_some() => self.vectors(first, 1)?,
            Some(first) => self.vectors(first, address_words)?,
            None if family == Family::Scratch => self.operand("off")?,
            None => {}
        }
        if !opcode.sources.is_empty() {
            self.vectors(fields.data, self.data_registers(opcode.sources))?;
        }
        match fields.scalar_address {
            Some(first) => self.scalars(first, address_words)?,
            None if family != Family::Flat => self.operand("off")?,
            None => {}
        }
        self.number("offset", fields.offset)?;
        self.cache(fields.cache)?;
        self.flags(&[(fields.to_lds, "lds")])
    }

    pub(super) fn image(&mut self, image: &Image) -> fmt::Result {
        self.vectors(image.data, image.data_count.into())?;
        if image.scattered {
            let addresses = &image.addresses[..image.address_count.into()];
            let names: Vec<_> = addresses.iter().map(|number| format!("v{number}")).collect();
            self.operand(format_args!("[{}]", names.join(", ")))?;
        } else {
            self.vectors(image.addresses[0], image.address_count.into())?;
        }
        if matches!(self.instruction.opcode.meaning, Meaning::Image(Texel::IntersectRay(_), _)) {
            self.scalars(image.descriptor, 4)?;
            return self.flags(&[(image.half_addresses, "a16")]);
        }
        self.scalars(image.descriptor, 8)?;
        if let Some(sampler) = image.sampler {
            self.scalars(sampler, 4)?;
        }
        let shape = SHAPES[usize::from(image.shape)].name;
        self.modifier(format_args!("dmask:{:#x} dim:SQ_RSRC_IMG_{shape}", image.channels))?;
        self.flags(&[(image.unnormalized, "unorm")])?;
        self.cache(image.cache)?;
        self.flags(&[
            (image.short_descriptor, "r128"),
            (image.half_addresses, "a16"),
            (image.status, "tfe"),
            (image.level_warning, "lwe"),
            (image.half_data, "d16"),
        ])
    }

    pub(super) fn export(&mut self, export: &Export) -> fmt::Result {
        match export.target {
            number @ 0..=7 => self.modifier(format_args!("mrt{number}")),
            8 => self.modifier("mrtz"),
            9 => self.modifier("null"),
            number @ 12..=16 => self.modifier(format_args!("pos{}", number - 12)),
            20 => self.modifier("prim"),
            number @ 32.. => self.modifier(format_args!("param{}", number - 32)),
            number => self.modifier(format_args!("invalid_target_{number}")),
        }?;
        for channel in 0..4 {
            let source = export.sources[if export.compressed { channel / 2 } else { channel }];
            match export.channels >> channel & 1 {
                0 => self.operand("off")?,
                _ => self.vectors(source, 1)?,
            }
        }
        self.flags(&[
            (export.done, "done"),
            (export.compressed, "compr"),
            (export.valid_mask, "vm"),
        ])
    }
}
