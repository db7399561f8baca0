//! The guest's side: its memory, and the command processor that turns packets into draws.

use std::collections::BTreeMap;

use shadelift::Stage;
use shadelift::rdna2::GuestMemory;

/// Allocations, by address.
#[derive(Default)]
pub struct Memory(BTreeMap<u64, Vec<u8>>);

impl Memory {
    pub fn allocate(&mut self, words: &[u32]) -> u64 {
        let address = 0x2_0000_0000 + ((self.0.len() as u64) << 20);
        self.0.insert(address, words.iter().flat_map(|word| word.to_le_bytes()).collect());
        address
    }

    /// From `address` to the end of its allocation.
    pub fn bytes(&self, address: u64) -> &[u8] {
        let found = self.0.range(..=address).next_back();
        found.and_then(|(start, bytes)| bytes.get((address - start) as usize..)).unwrap_or_default()
    }
}

impl GuestMemory for Memory {
    fn read(&self, address: u64, words: &mut [u32]) -> bool {
        let found = self.bytes(address).as_chunks().0;
        words.iter_mut().zip(found).for_each(|(word, bytes)| *word = u32::from_le_bytes(*bytes));
        found.len() >= words.len()
    }
}

/// The shader registers of one stage.
#[derive(Clone, Copy)]
pub struct Registers {
    pub stage: Stage,
    /// Two: the address of the code, over 256.
    pub code: u32,
    /// It has the number of user SGPRs, among other things.
    pub resources: u32,
    pub user_data: u32,
}

pub const VERTEX: Registers =
    Registers { stage: Stage::Vertex, code: 0xc8, resources: 0x8b, user_data: 0x8c };
pub const PIXEL: Registers =
    Registers { stage: Stage::Pixel, code: 0x08, resources: 0x0b, user_data: 0x0c };

/// All that an analysis depends on. An emulator whose guest rewrites code would add a hash of it.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProgramState {
    pub stage: Stage,
    pub code_address: u64,
    pub shader_registers: Vec<(u32, u32)>,
    pub context_registers: Vec<(u32, u32)>,
}

#[derive(Default)]
pub struct CommandProcessor {
    shader_registers: BTreeMap<u32, u32>,
    context_registers: BTreeMap<u32, u32>,
}

impl CommandProcessor {
    /// Runs packets up to the next draw, and gives its number of vertices.
    pub fn next_draw(&mut self, stream: &mut &[u32]) -> Option<u32> {
        loop {
            let header = *stream.split_off_first()?;
            let body = stream.split_off(..=(header >> 16 & 0x3fff) as usize)?;
            let registers = match header >> 8 & 0xff {
                packet::SET_SH_REG => &mut self.shader_registers,
                packet::SET_CONTEXT_REG => &mut self.context_registers,
                packet::DRAW_INDEX_AUTO => return Some(body[0]),
                _ => continue,
            };
            registers.extend((body[0]..).zip(body[1..].iter().copied()));
        }
    }

    fn get(&self, register: u32) -> u32 {
        self.shader_registers.get(&register).copied().unwrap_or_default()
    }

    pub fn program(&self, of: Registers) -> ProgramState {
        ProgramState {
            stage: of.stage,
            code_address: u64::from(self.get(of.code)) << 8
                | u64::from(self.get(of.code + 1)) << 40,
            shader_registers: vec![(of.resources, self.get(of.resources))],
            context_registers: self.context_registers.clone().into_iter().collect(),
        }
    }

    pub fn user_sgprs(&self, of: Registers) -> [u32; 32] {
        std::array::from_fn(|number| self.get(of.user_data + number as u32))
    }
}

/// PM4 packets of type 3.
pub mod packet {
    pub const DRAW_INDEX_AUTO: u32 = 0x2d;
    pub const SET_CONTEXT_REG: u32 = 0x69;
    pub const SET_SH_REG: u32 = 0x76;

    fn new(opcode: u32, first: u32, rest: &[u32]) -> Vec<u32> {
        [&[3 << 30 | (rest.len() as u32) << 16 | opcode << 8, first], rest].concat()
    }

    pub fn shader_registers(first: u32, values: &[u32]) -> Vec<u32> {
        new(SET_SH_REG, first, values)
    }

    pub fn context_registers(first: u32, values: &[u32]) -> Vec<u32> {
        new(SET_CONTEXT_REG, first, values)
    }

    pub fn draw(vertices: u32) -> Vec<u32> {
        new(DRAW_INDEX_AUTO, vertices, &[2])
    }
}
