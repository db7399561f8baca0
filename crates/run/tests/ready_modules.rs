//! SPIR-V from another compiler, run as it is, alone and beside translated stages.

use std::process::Command;

use serde_json::{Value, json};
use shadelift_run::{Device, DeviceOptions, Job, Via};

/// Compiles each GLSL file to `NAME.spv`, and runs `job` beside them.
fn check(sources: &[(&str, &str)], job: &Value) {
    let folder = tempfile::tempdir().unwrap();
    for (name, source) in sources {
        std::fs::write(folder.path().join(name), format!("#version 460\n{source}")).unwrap();
        let compiled = Command::new("glslangValidator")
            .args(["--target-env", "vulkan1.2", name, "-o", &format!("{name}.spv")])
            .current_dir(&folder)
            .output()
            .expect("this test needs glslangValidator");
        assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stdout));
    }
    std::fs::write(folder.path().join("red.ir"), include_str!("jobs/draws/red_pixel.ir")).unwrap();
    let mut job: Job = serde_json::from_str(&job.to_string()).unwrap();
    job.folder = folder.path().to_owned();
    let options = DeviceOptions { validate: true, ..DeviceOptions::default() };
    let outcome = Device::open(Via::Vulkan, options).unwrap().run(&job).unwrap();
    assert_eq!(outcome.mismatches(&job).unwrap(), []);
}

#[test]
#[ignore = "needs glslang, a Vulkan driver and the validation layer"]
fn bindings_go_by_place_or_by_name() {
    let source = "
        layout(set = 1, binding = 3) uniform sampler2D picture;
        layout(binding = 0) uniform Scale { float scale; };
        layout(binding = 1) buffer Results { float values[]; } results;
        layout(binding = 2) uniform sampler2D unused;
        void main() { results.values[1] = scale * textureLod(picture, vec2(0.5), 0).x; }";
    let job = json!({
        "shader": "a.comp.spv",
        "bindings": {"t0": [1, 3], "s0": [1, 3]},
        "workgroups": [1, 1, 1],
        "buffers": {"Scale": {"f32": [3]}, "results": {"zeros": 8}},
        "textures": {"t0": {"format": "r32float", "size": [2, 1], "f32": [2, 4]}},
        "samplers": {"s0": {"filter": "linear"}},
        "expect": {"results": {"f32": [0, 9]}}
    });
    check(&[("a.comp", source)], &job);
}

#[test]
#[ignore = "needs glslang, a Vulkan driver with mesh shaders and the validation layer"]
fn tasks_launch_meshes() {
    let task = "
        #extension GL_EXT_mesh_shader : require
        layout(push_constant) uniform Edge { float edge; };
        taskPayloadSharedEXT float payload;
        void main() { payload = edge; EmitMeshTasksEXT(gl_WorkGroupID.x, 1, 1); }";
    let mesh = "
        #extension GL_EXT_mesh_shader : require
        layout(triangles, max_vertices = 3, max_primitives = 1) out;
        taskPayloadSharedEXT float payload;
        void main() {
            SetMeshOutputsEXT(3, 1);
            gl_MeshVerticesEXT[0].gl_Position = vec4(payload, 4, 0, 1);
            gl_MeshVerticesEXT[1].gl_Position = vec4(payload, -4, 0, 1);
            gl_MeshVerticesEXT[2].gl_Position = vec4(-8, 0, 0, 1);
            gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
        }";
    let job = json!({
        "draw": {
            "task": {"shader": "a.task.spv"},
            "mesh": {"shader": "a.mesh.spv"},
            "pixel": {"shader": "red.ir"},
            "workgroups": [2, 1, 1],
            "colors": ["target"]
        },
        "buffers": {"push_constants": {"f32": [0.5]}},
        "textures": {"target": {"format": "r8unorm", "size": [4, 1], "zeros": 4}},
        "expect": {"target": {"u8": [255, 255, 255, 0]}}
    });
    check(&[("a.task", task), ("a.mesh", mesh)], &job);
}
