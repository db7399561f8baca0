// Tests of the installed library, from plain C. scripts/test-c runs them under AddressSanitizer, in examples/.

#undef NDEBUG
#include <shadelift.h>

#include <assert.h>
#include <stdio.h>
#include <string.h>

// Of the sanitizer's run time. GCC has no header for it.
int __sanitizer_install_malloc_and_free_hooks(void (*)(const volatile void *, size_t), void (*)(const volatile void *));

static ShadeliftTranslator *translator;
static ShadeliftHost *vulkan;
static ShadeliftHost *chrome;
static ShadeliftError *error;
static volatile size_t allocations;

typedef struct File {
    char bytes[8192];
    size_t size;
} File;

static File read_file(const char *path) {
    File file = {0};
    FILE *stream = fopen(path, "rb");
    assert(stream);
    file.size = fread(file.bytes, 1, sizeof file.bytes, stream);
    assert(fclose(stream) == 0);
    return file;
}

static void expect_error(ShadeliftErrorKind kind, const char *words) {
    if (shadelift_error_kind(error) != kind || !strstr(shadelift_error_message(error), words)) {
        (void)fprintf(stderr, "expected `%s`, and got: %s\n", words, shadelift_error_message(error));
        assert(false);
    }
    shadelift_error_destroy(error);
}

static void reflection_says_what_the_hlsl_declares(void) {
    const File file = read_file("histogram.dxbc");
    ShadeliftTranslation *translation = shadelift_translate(translator, file.bytes, file.size, vulkan, NULL, &error);
    assert(translation && !error);
    assert(shadelift_translation_spirv(translation)[0] == 0x07230203 && !shadelift_translation_wgsl(translation));
    const ShadeliftReflection *reflection = shadelift_translation_reflection(translation);
    assert(reflection->stage == SHADELIFT_STAGE_COMPUTE && reflection->binding_count == 3);
    assert(memcmp(reflection->workgroup_size, (uint32_t[]){16, 16, 1}, sizeof reflection->workgroup_size) == 0);
    const char *labels[] = {"Settings", "image", "histograms"};
    const ShadeliftDescriptor descriptors[] = {SHADELIFT_DESCRIPTOR_UNIFORM_BUFFER, SHADELIFT_DESCRIPTOR_SAMPLED_IMAGE,
                                               SHADELIFT_DESCRIPTOR_STORAGE_TEXEL_BUFFER};
    for (size_t index = 0; index < 3; ++index) {
        const ShadeliftBinding *binding = shadelift_translation_binding(translation, index);
        assert(strcmp(binding->label, labels[index]) == 0 && binding->descriptor == descriptors[index]);
        assert(binding->binding == index && binding->count == 1 && binding->is_written == (index == 2));
    }
    assert(!shadelift_translation_binding(translation, 3));
    assert(strstr(shadelift_translation_json(translation), "\"stage\":\"compute\""));
    shadelift_translation_destroy(translation);
}

static void stages_are_linked(void) {
    const File vertex = read_file("fractal.vertex.dxbc");
    const File pixel = read_file("fractal.pixel.dxbc");
    const ShadeliftSource sources[] = {{pixel.bytes, pixel.size, NULL}, {vertex.bytes, vertex.size, NULL}};
    ShadeliftPipeline *pipeline = shadelift_link(sources, 2, chrome, &error);
    const ShadeliftTranslation *first = shadelift_pipeline_stage(pipeline, 0);
    const ShadeliftTranslation *second = shadelift_pipeline_stage(pipeline, 1);
    assert(strstr(shadelift_translation_wgsl(first), "@fragment") && !shadelift_translation_spirv(first));
    assert(strlen(shadelift_translation_wgsl(first)) == shadelift_translation_size(first));
    assert(shadelift_translation_reflection(second)->runtime_words[0] == SHADELIFT_RUNTIME_WORD_BASE_VERTEX);
    assert(shadelift_translation_binding(second, 0)->role == SHADELIFT_ROLE_RUNTIME_DATA);
    assert(shadelift_translation_binding(first, 0)->binding != shadelift_translation_binding(second, 0)->binding);
    assert(!shadelift_pipeline_stage(pipeline, 2));
    shadelift_pipeline_destroy(pipeline);
    assert(!shadelift_link((ShadeliftSource[]){sources[0], sources[0]}, 2, chrome, &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "cannot follow");
}

static void a_library_is_listed(void) {
    const File file = read_file("ripples.ll");
    ShadeliftEntryPoints *entries = shadelift_entry_points(file.bytes, file.size, NULL, &error);
    assert(strcmp(shadelift_entry_point(entries, 1)->name, "checkers") == 0 && !shadelift_entry_point(entries, 2));
    ShadeliftOptions *options = shadelift_options_create("{}", &error);
    assert(shadelift_options_set_entry(options, shadelift_entry_point(entries, 1)->name, &error));
    shadelift_entry_points_destroy(entries);
    ShadeliftTranslation *translation = shadelift_translate(translator, file.bytes, file.size, chrome, options, &error);
    assert(strstr(shadelift_translation_json(translation), "\"name\":\"checkers\""));
    ShadeliftText *listing = shadelift_disassemble(file.bytes, file.size, options, &error);
    assert(strstr(shadelift_text_characters(listing), "define void @checkers"));
    shadelift_text_destroy(listing);
    shadelift_translation_destroy(translation);
    shadelift_options_destroy(options);
}

static void mistakes_are_errors(void) {
    const File file = read_file("histogram.dxbc");
    assert(!shadelift_host_create("vulcan", &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "vulkan1.1");
    assert(!shadelift_options_create("{\"stric\": true}", &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "unknown field `stric`");
    assert(!shadelift_options_create("\xff", &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "UTF-8");
    assert(!shadelift_translate(translator, NULL, 4, vulkan, NULL, &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "`bytes` is NULL");
    assert(!shadelift_translate(NULL, file.bytes, file.size, vulkan, NULL, NULL));
    assert(!shadelift_translation_reflection(NULL) && shadelift_error_offset(NULL) == -1);
    shadelift_translation_destroy(NULL);
    for (size_t size = 0; size < file.size; size += 97) {
        assert(!shadelift_translate(translator, file.bytes, size, vulkan, NULL, &error));
        expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "offset");
    }
}

static void count_allocation(const volatile void *place, size_t size) {
    (void)place;
    (void)size;
    allocations += 1;
}

static void ignore_release(const volatile void *place) { (void)place; }

// At 0x100, an image of 64 by 32 texels in the format 56, with levels 1 to 3. Then a sampler that repeats, mirrors
// and clamps, and magnifies linearly. Then a buffer of 64 words at 0x8004.
static bool read_memory(void *context, uint64_t address, uint32_t *words, size_t count) {
    static const uint32_t memory[] = {
        0x200,
        56U << 20 | 3U << 30,
        15 | 31 << 14,
        0xfac | 1 << 12 | 3 << 16 | 9U << 28,
        0,
        0,
        0,
        0, //
        0210,
        0xfff000,
        1 << 20,
        0, //
        0x8004,
        4 << 16,
        64,
        0x01016fac,
    };
    assert(context == translator);
    if (address < 0x100 || address + 4 * count > 0x100 + sizeof memory) {
        return false;
    }
    for (size_t word = 0; word < count; ++word) {
        words[word] = memory[(address - 0x100) / 4 + word];
    }
    return true;
}

static void check_resolution(const ShadeliftRdna2Resolution *resolution, const ShadeliftTranslation *translation) {
    ShadeliftRdna2Buffer buffer = {.struct_size = sizeof buffer};
    assert(shadelift_rdna2_buffer(resolution, "buffer0", &buffer) && buffer.struct_size == sizeof buffer);
    assert(buffer.address == 0x8004 && buffer.size == 256 && buffer.is_written);
    assert(!shadelift_rdna2_buffer(resolution, "buffer1", &buffer));
    ShadeliftRdna2Buffer older = {.struct_size = offsetof(ShadeliftRdna2Buffer, size)};
    assert(shadelift_rdna2_buffer(resolution, "buffer0", &older) && older.address == 0x8004 && older.size == 0);

    ShadeliftRdna2Image image = {.struct_size = sizeof image};
    assert(shadelift_rdna2_image(resolution, "image0", 0, &image) && image.address == 0x20000);
    assert(image.size[0] == 64 && image.size[1] == 32 && image.first_level == 1 && image.level_count == 3);
    ShadeliftRdna2Sampler sampler = {.struct_size = sizeof sampler};
    assert(shadelift_rdna2_sampler(resolution, "sampler0", 0, &sampler) && sampler.compare == -1);
    assert(sampler.address[0] == 0 && sampler.address[1] == 1 && sampler.address[2] == 2);
    assert(sampler.magnify == 1 && sampler.minify == 0);

    ShadeliftRange range;
    assert(shadelift_rdna2_read(resolution, 0, &range) && range.start == 0x100);
    assert(shadelift_rdna2_written(resolution, 0, &range, &image) == SHADELIFT_RDNA2_WRITTEN_RANGE);
    assert(range.start == 0x8004 && range.end == 0x8104);
    assert(shadelift_rdna2_written(resolution, 1, &range, &image) == SHADELIFT_RDNA2_WRITTEN_NONE);

    uint32_t words[32] = {0};
    assert(shadelift_rdna2_runtime_data(resolution, translation, 16, words, 32));
    assert(!shadelift_rdna2_runtime_data(resolution, translation, 16, words, 0));
    bool has_offset = false;
    for (size_t index = 0; index < 32; ++index) {
        has_offset |= words[index] == 0x8004 % 16;
    }
    assert(has_offset);
}

static void check_shared_places(const ShadeliftRdna2Analysis *analysis, const ShadeliftRdna2Key *key) {
    const char *json = "{\"combined_samplers\": true, \"array_per_kind\": true, \"first_buffer_element\": 5}";
    ShadeliftOptions *options = shadelift_options_create(json, &error);
    ShadeliftTranslation *translation = shadelift_rdna2_emit(translator, analysis, key, vulkan, options, &error);
    assert(shadelift_translation_reflection(translation)->binding_count == 3);
    for (size_t index = 0; index < 3; ++index) {
        const ShadeliftBinding *binding = shadelift_translation_binding(translation, index);
        const bool is_buffer = strcmp(binding->name, "buffer0") == 0;
        assert((binding->descriptor == SHADELIFT_DESCRIPTOR_COMBINED_IMAGE_SAMPLER) != is_buffer);
        assert(binding->first_element == (is_buffer ? 5 : 0));
    }
    shadelift_translation_destroy(translation);
    shadelift_options_destroy(options);
}

static void rdna2_resolves_without_allocating(void) {
    const uint32_t code[] = {
        0xf4100100, 0xfa000000, // s_load_dwordx16 s[4:19], s[0:1], 0x0
        0xf09c0108, 0x00610100, // image_sample_lz v1, v[0:1], s[4:11], s[12:15] dmask:0x1 dim:SQ_RSRC_IMG_2D
        0xe0702000, 0x80040100, // buffer_store_dword v1, v0, s[16:19], 0 idxen
        0xbf810000,             // s_endpgm
    };
    const uint32_t user_sgprs[] = {0x100, 0};
    ShadeliftOptions *options = shadelift_options_create("{\"rdna2\": {\"user_sgpr_count\": 2}}", &error);
    ShadeliftRdna2Program program = {.code = code, .code_size = sizeof code};
    assert(!shadelift_rdna2_analyse(translator, &program, NULL, options, NULL, NULL, &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "struct_size");
    program.struct_size = sizeof program;
    ShadeliftRdna2Analysis *analysis = shadelift_rdna2_analyse(translator, &program, NULL, options, NULL, NULL, &error);
    ShadeliftRdna2Resolution *resolution = shadelift_rdna2_resolution_create();
    assert(!shadelift_rdna2_resolve(analysis, user_sgprs, 1, 0, read_memory, translator, resolution, &error));
    expect_error(SHADELIFT_ERROR_KIND_MALFORMED, "2 user SGPRs");

    assert(__sanitizer_install_malloc_and_free_hooks(count_allocation, ignore_release));
    assert(shadelift_rdna2_resolve(analysis, user_sgprs, 2, 0, read_memory, translator, resolution, &error));
    assert(allocations > 0);
    ShadeliftText *saved = shadelift_rdna2_key_save(shadelift_rdna2_resolution_key(resolution));
    ShadeliftRdna2Key *key = shadelift_rdna2_key_load(shadelift_text_characters(saved), &error);
    ShadeliftTranslation *translation = shadelift_rdna2_emit(translator, analysis, key, vulkan, options, &error);
    assert(translation);

    allocations = 0;
    assert(shadelift_rdna2_resolve(analysis, user_sgprs, 2, 0, read_memory, translator, resolution, &error));
    assert(shadelift_rdna2_key_equal(key, shadelift_rdna2_resolution_key(resolution)));
    assert(shadelift_rdna2_key_hash(key) == shadelift_rdna2_key_hash(shadelift_rdna2_resolution_key(resolution)));
    check_resolution(resolution, translation);
    assert(allocations == 0);
    check_shared_places(analysis, key);

    assert(shadelift_rdna2_resolve(analysis, user_sgprs, 2, 0, NULL, NULL, resolution, &error));
    assert(!shadelift_rdna2_key_equal(key, shadelift_rdna2_resolution_key(resolution)));
    ShadeliftPipeline *helpers = shadelift_rdna2_helper_stages(translator, translation, vulkan, options, &error);
    assert(helpers && !shadelift_pipeline_stage(helpers, 0));
    shadelift_pipeline_destroy(helpers);
    shadelift_translation_destroy(translation);
    shadelift_rdna2_key_destroy(key);
    shadelift_text_destroy(saved);
    shadelift_rdna2_resolution_destroy(resolution);
    shadelift_rdna2_analysis_destroy(analysis);
    shadelift_options_destroy(options);
}

// Resolves and emits a pass-through vertex program that fetches its position from records of 32 bytes at 0x3000.
static ShadeliftTranslation *emit_vertex(const char *more_state, ShadeliftRdna2Resolution *resolution) {
    const uint32_t code[] = {
        0x9380ff02, 0x0009000c, // s_bfe_u32 s0, s2, 0x9000c
        0x9381ff02, 0x00090016, // s_bfe_u32 s1, s2, 0x90016
        0x8f018c01,             // s_lshl_b32 s1, s1, 12
        0x887c0100,             // s_or_b32 m0, s0, s1
        0xbf900009,             // s_sendmsg sendmsg(MSG_GS_ALLOC_REQ)
        0xf8000941, 0x00000000, // exp prim v0, off, off, off done
        0xe0382000, 0x80020005, // buffer_load_dwordx4 v[0:3], v5, s[8:11], 0 idxen
        0xf80008cf, 0x03020100, // exp pos0 v0, v1, v2, v3 done
        0xbf810000,             // s_endpgm
    };
    const uint32_t user_sgprs[] = {0x3000, 32 << 16, 6, 0x01016fac};
    char json[256];
    (void)snprintf(
        json, sizeof json,
        "{\"rdna2\": {\"stage\": \"vertex\", \"user_sgpr_count\": 4, \"context_registers\": [[725, %u]], %s}}",
        1U << 13 | 1U << 25, more_state);
    ShadeliftOptions *options = shadelift_options_create(json, &error);
    const ShadeliftRdna2Program program = {.struct_size = sizeof program, .code = code, .code_size = sizeof code};
    ShadeliftRdna2Analysis *analysis = shadelift_rdna2_analyse(translator, &program, NULL, options, NULL, NULL, &error);
    assert(shadelift_rdna2_resolve(analysis, user_sgprs, 4, 0, NULL, NULL, resolution, &error));
    const ShadeliftRdna2Key *key = shadelift_rdna2_resolution_key(resolution);
    ShadeliftTranslation *translation = shadelift_rdna2_emit(translator, analysis, key, chrome, options, &error);
    assert(translation);
    shadelift_rdna2_analysis_destroy(analysis);
    shadelift_options_destroy(options);
    return translation;
}

static void draws_have_attributes_and_launches(void) {
    ShadeliftRdna2Resolution *resolution = shadelift_rdna2_resolution_create();
    ShadeliftRdna2Attribute attribute = {.struct_size = sizeof attribute};
    ShadeliftRdna2Launch launch = {.struct_size = sizeof launch};
    ShadeliftTranslation *plain = emit_vertex("\"vertex_attributes\": true", resolution);
    assert(shadelift_rdna2_attribute(resolution, 0, &attribute) &&
           !shadelift_rdna2_attribute(resolution, 1, &attribute));
    assert(attribute.address == 0x3000 && attribute.stride == 32 && attribute.words == 4 && attribute.count == 6);
    assert(!shadelift_rdna2_launch(plain, 6, 1, &launch));
    ShadeliftTranslation *rectangles = emit_vertex("\"topology\": \"rectangle-list\"", resolution);
    assert(shadelift_rdna2_launch(rectangles, 6, 1, &launch));
    assert(launch.kind == SHADELIFT_RDNA2_LAUNCH_KIND_RECTANGLE_TRIANGLES && launch.vertices == 12);
    shadelift_translation_destroy(rectangles);
    shadelift_translation_destroy(plain);
    shadelift_rdna2_resolution_destroy(resolution);
}

static void rectangles_need_tessellation(void) {
    ShadeliftPipeline *stages = shadelift_rdna2_rectangle_stages(translator, 1, 2, vulkan, NULL, &error);
    assert(shadelift_translation_reflection(shadelift_pipeline_stage(stages, 0))->stage == SHADELIFT_STAGE_HULL);
    assert(shadelift_translation_reflection(shadelift_pipeline_stage(stages, 1))->stage == SHADELIFT_STAGE_DOMAIN);
    shadelift_pipeline_destroy(stages);
    assert(!shadelift_rdna2_rectangle_stages(translator, 1, 2, chrome, NULL, &error));
    expect_error(SHADELIFT_ERROR_KIND_UNSUPPORTED, "tessellation");
}

int main(void) {
    translator = shadelift_translator_create();
    vulkan = shadelift_host_create("vulkan", &error);
    chrome = shadelift_host_create("chrome", &error);
    reflection_says_what_the_hlsl_declares();
    stages_are_linked();
    a_library_is_listed();
    mistakes_are_errors();
    rdna2_resolves_without_allocating();
    draws_have_attributes_and_launches();
    rectangles_need_tessellation();
    shadelift_host_destroy(chrome);
    shadelift_host_destroy(vulkan);
    shadelift_translator_destroy(translator);
}
