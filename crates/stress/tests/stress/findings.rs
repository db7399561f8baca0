//! What mutations and fuzzing have found, each widened to its kind.

use shadelift::{Host, Options, Translator};
use shadelift_stress::case::{Case, Settings};

/// Raw RDNA2 code with 16 user SGPRs, as a compute program for Vulkan and a pixel program for Chrome.
fn raw_rdna2(words: &[u32]) -> [Case; 2] {
    const S_ENDPGM: u32 = 0xbf81_0000;
    [Settings(1 << 14), Settings(1 << 14 | 3 << 8 | 1)].map(|settings| {
        let mut options = Options::default();
        settings.describe_raw_code(&mut options);
        let bytes = words.iter().chain(&[S_ENDPGM]).flat_map(|word| word.to_le_bytes());
        Case::new(bytes.collect(), options, settings)
    })
}

#[test]
fn every_image_opcode_on_every_shape_is_sound_or_refused() {
    const IMAGE_OF_ONE_CHANNEL: u32 = 0xf000_0100;
    /// Addresses from v0, data in v20, the image in s[4:11] and the sampler in s[12:15].
    const OPERANDS: u32 = 20 << 8 | 1 << 16 | 3 << 21;
    const STORE_V20: [u32; 2] = [0xe070_0000, 0x8000_1400];
    let (mut translator, mut translated) = (Translator::new(), [0; 8]);
    for opcode in 0..256 {
        for shape in 0..8 {
            let first = IMAGE_OF_ONE_CHANNEL | (opcode & 0x7f) << 18 | opcode >> 7 | shape << 3;
            for case in raw_rdna2(&[first, OPERANDS, STORE_V20[0], STORE_V20[1]]) {
                case.check_ir_text(&mut translator);
                translated[shape as usize] += u32::from(case.check(&mut translator).is_some());
            }
        }
    }
    assert!(translated.iter().all(|&count| count >= 5), "{translated:?}");
}

#[test]
fn a_comparison_sampler_must_compare_on_webgpu() {
    const COMPARE: &str = "sample_c_lz r0.x, l(0, 0, 0, 0), t0.xxxx, s0, l(0.5)";
    let plain = ["sample", "gather4"].map(|name| format!("{name} r0.yzw, r0.xxxx, t0.xyzw, s0"));
    for plain in plain {
        for (mode, before) in [("comparison", "mov r0.x, l(0)"), ("default", COMPARE)] {
            let listing = format!(
                "ps_5_0\ndcl_sampler s0, mode_{mode}\ndcl_resource_texture2d (float,float,float,float) t0\n\
                 dcl_output o0.xyzw\ndcl_temps 1\n{before}\n{plain}\nmov o0.xyzw, r0.xyzw\nret"
            );
            let shader = shadelift_dxbc::assemble(&listing).unwrap();
            let refusal = shadelift::translate(&shader, &Host::chrome(), &Options::default());
            assert!(refusal.unwrap_err().message().contains("comparison sampler"), "{listing}");
        }
    }
}
