//! What declarations and flags make of resources and of the instructions that use them.

use shadelift_ir::interface::{Format, Resource, ResourceKind, Role};
use shadelift_ir::{BarrierScope, Flags, Instruction, Op, Shader};

use crate::harness::{lift, lift_bytes, lift_with};

fn resource<'a>(shader: &'a Shader, name: &str) -> &'a Resource {
    shader.interface.resources.iter().find(|resource| resource.name == name).expect(name)
}

fn instructions(shader: &Shader, op: Op) -> Vec<Instruction> {
    shader.entry().instructions.iter().copied().filter(|instruction| instruction.op == op).collect()
}

#[test]
fn ranges_become_arrays_indexed_from_their_start() {
    let shader = lift(
        "ps_5_1
        dcl_resource_texture2d (float,float,float,float) T0[3:*], space=2
        dcl_resource_raw T1[3:*], space=2
        dcl_sampler S0[4:7], mode_default, space=0
        dcl_input_ps constant v0.xy
        dcl_output o0.xyzw
        sample o0.xyzw, v0.xyxx, T0[v0.x + 3].xyzw {nonuniform}, S0[6]",
    );
    assert_eq!(resource(&shader, "t3_space2").array, Some(0));
    assert_eq!(resource(&shader, "t3_space2_range1").array, Some(0));
    assert_eq!(resource(&shader, "s4").array, Some(4));
    let sample = instructions(&shader, Op::Sample)[0];
    assert!(sample.flags.contains(Flags::NON_UNIFORM));
    let operands = shadelift_ir::TextureOperands::from_operands(shader.entry().operands(&sample));
    assert_eq!(operands.texture_index, operands.coordinates[0]);
    assert_eq!(shader.entry().constant(operands.sampler_index), Some(2));
}

#[test]
fn views_are_described_by_their_use() {
    let shader = lift(
        "cs_5_0
        dcl_constantbuffer cb0[2], dynamicIndexed
        dcl_constantbuffer cb1[2], immediateIndexed
        dcl_uav_raw u0
        dcl_uav_structured u1, 8
        dcl_uav_typed_texture2d_glc (sint,sint,sint,sint) u2
        dcl_temps 1
        dcl_thread_group 1, 1, 1
        ld_raw r0.x, cb1[1].x, u0.xxxx
        imm_atomic_alloc r0.y, u1
        atomic_imax u2, r0.xyxx, cb0[r0.x + 0].x
        sync_uglobal",
    );
    assert_eq!(
        resource(&shader, "cb0").kind,
        ResourceKind::UniformBuffer { size: 32, is_indexed: true }
    );
    assert_eq!(
        resource(&shader, "cb1").kind,
        ResourceKind::UniformBuffer { size: 32, is_indexed: false }
    );
    assert!(!resource(&shader, "u0").writable);
    assert_eq!(resource(&shader, "u1_counter").role, Role::Counter("u1".into()));
    assert!(resource(&shader, "u2").coherent);
    assert_eq!(resource(&shader, "u2").texture().unwrap().format, Some(Format::R32Sint));
    let scope = BarrierScope(instructions(&shader, Op::Barrier)[0].immediate);
    assert_eq!(scope, BarrierScope::RESOURCES | BarrierScope::DEVICE);
}

#[test]
fn only_arithmetic_that_may_be_refactored_contracts() {
    let flags = |global_flags: &str, instruction: &str| {
        let listing = format!(
            "vs_5_0\n{global_flags}\ndcl_input v0.x\ndcl_output o0.x\n{instruction}, v0.x, v0.x"
        );
        instructions(&lift(&listing), Op::FMul)[0].flags.only(Flags::CONTRACT | Flags::RELAXED)
    };
    let allowed = "dcl_globalFlags refactoringAllowed";
    assert_eq!(flags(allowed, "mul o0.x"), Flags::CONTRACT);
    assert_eq!(flags(allowed, "mul [precise(x)] o0.x"), Flags::NONE);
    assert_eq!(flags("", "mul o0.x"), Flags::NONE);
    assert_eq!(flags("", "mul o0.x {min16f}"), Flags::RELAXED);
}

#[test]
fn an_ordered_view_locks_once_around_every_return() {
    let shader = lift(
        "ps_5_0
        dcl_uav_raw_rov u1
        dcl_input_ps constant v0.x
        retc_z v0.x
        store_raw u1.x, l(0), v0.x
        ret",
    );
    let code = &shader.entry().instructions;
    assert_eq!((code[0].op, code[code.len() - 1].op), (Op::BeginInterlock, Op::EndInterlock));
    assert!(instructions(&shader, Op::Return).is_empty());
}

#[test]
fn a_status_is_asked_for_only_where_it_is_kept() {
    let asks = |status: &str| {
        let shader = lift(&format!(
            "ps_5_0
            dcl_resource_texture2d (float,float,float,float) t0
            dcl_output o0.xy
            dcl_temps 1
            ld_s o0.x, {status}, l(0, 0, 0, 0), t0.xyzw
            check_access_fully_mapped o0.y, r0.x"
        ));
        instructions(&shader, Op::TexelLoad)[0].flags.contains(Flags::RESIDENCY)
    };
    assert_eq!((asks("r0.x"), asks("null")), (true, false));
}

#[test]
fn lockstep_is_an_option() {
    let listing = "cs_5_0\ndcl_thread_group 64, 1, 1";
    assert_eq!(lift(listing).interface.modes.lockstep, None);
    let modes =
        lift_with(listing, r#"{"dxbc": {"lockstep_threads": 32}}"#).unwrap().interface.modes;
    assert_eq!((modes.lockstep, modes.wave_size), (Some(32), Some(32)));
}

#[test]
fn a_class_instance_brings_the_slots_that_it_uses() {
    let listing = "ps_5_0
        dcl_function_body fb0
        dcl_function_table ft0 = {fb0}
        dcl_interface fp0[1][1] = {ft0}
        dcl_output o0.x
        dcl_temps 1
        fcall fp0[0][0]
        ret
        label fb0
        mov r0.xyzw, this[0].xyzw
        sample_indexable(texture3d)(float,float,float,float) o0.x, cb[r0.x][r0.y + 1].xyzw, t[r0.z + 1].xyzw, s[r0.w]
        ret";
    let instance = r#"{"constant_buffer": 2, "row": 8, "texture": 4, "sampler": 3}"#;
    let shader =
        lift_with(listing, &format!(r#"{{"dxbc": {{"class_instances": [{instance}]}}}}"#)).unwrap();
    let (load, sample) = (instructions(&shader, Op::Load)[0], instructions(&shader, Op::Sample)[0]);
    let names =
        [load.resource(), sample.resource(), sample.sampler()].map(|id| &shader.interface[id].name);
    assert_eq!(names, ["cb2", "t5", "s3"]);
    assert_eq!(shader.entry().constant(shader.entry().operands(&load)[1]), Some(9 * 16));
}

/// A container whose first chunk, which must be unused, is replaced.
fn with_chunk(listing: &str, tag: &[u8; 4], words: &[u32]) -> Vec<u8> {
    let mut bytes = shadelift_dxbc::assemble(listing).unwrap();
    let offset = bytes.len() as u32;
    bytes.extend(tag);
    bytes.extend([4 * words.len() as u32].iter().chain(words).flat_map(|word| word.to_le_bytes()));
    let size = bytes.len() as u32;
    bytes[24..28].copy_from_slice(&size.to_le_bytes());
    bytes[32..36].copy_from_slice(&offset.to_le_bytes());
    bytes
}

#[test]
fn bindings_take_their_source_names_and_survive_damaged_ones() {
    let listing = "cs_5_0\ndcl_resource_raw t3\ndcl_thread_group 1, 1, 1";
    let lift_named = |name_offset: u32| {
        let header = [0, 0, 1, 20, 0x500];
        let two_raw_buffers_from_t2 = [name_offset, 7, 0, 0, 0, 2, 2, 0];
        let words = [&header[..], &two_raw_buffers_from_t2, &[u32::from_le_bytes(*b"map\0")]];
        lift_bytes(&with_chunk(listing, b"RDEF", &words.concat()), &Default::default()).unwrap()
    };
    assert_eq!(resource(&lift_named(52), "t3").label.as_deref(), Some("map[1]"));
    let damaged = lift_named(999);
    assert_eq!((&resource(&damaged, "t3").label, damaged.interface.notes.len()), (&None, 1));
}

#[test]
fn class_instances_are_found_by_name() {
    let listing = "ps_5_0
        dcl_function_table ft6 = {fb0}
        dcl_interface fp0[1][1] = {ft6}
        dcl_output o0.x
        fcall fp0[0][0]
        ret
        label fb0
        mov o0.x, this[0].y
        ret";
    let (header, instance, class) = ([1, 1, 1, 1, 28, 44, 56], [80, 0, 5 << 16, 0], [84, 0, 0]);
    let (slot, type_and_table) = ([1, 1, 72, 76], [0, 6]);
    let names = [*b"sun\0", *b"Sun\0"].map(u32::from_le_bytes);
    let words = [&header[..], &instance, &class, &slot, &type_and_table, &names].concat();
    let bytes = with_chunk(listing, b"IFCE", &words);
    let row = |name: &str| {
        let options =
            format!(r#"{{"dxbc": {{"class_instances": [{{"name": "{name}", "row": 9}}]}}}}"#);
        let shader = lift_bytes(&bytes, &serde_json::from_str(&options).unwrap()).ok()?;
        shader.entry().constant(shader.entry().operands(&instructions(&shader, Op::Output)[0])[1])
    };
    assert_eq!(["sun", "Sun", "moon"].map(row), [Some(5), Some(9), None]);
}
