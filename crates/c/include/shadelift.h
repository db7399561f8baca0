// shadelift recompiles DXBC, RDNA2 machine code and Metal AIR to SPIR-V and WGSL.
//
// - A function that can fail returns NULL or false. If `error` is not NULL, `*error` is then an error to
//   destroy, and after a success it is NULL.
// - What comes as a pointer to non-const is yours to destroy. What comes as a pointer to const lives as long
//   as the object that gave it. Every destroy function takes NULL.
// - Nothing keeps a pointer that it was given. Text is UTF-8, and ends with a zero.
// - Any number of threads may use an object through a pointer to const.
// - Structs grow at their end. Zero one that has a `struct_size`, and set that to its `sizeof`.
// - Enumerations grow too.

#ifndef SHADELIFT_H
#define SHADELIFT_H

// Written by cbindgen from crates/c/src.

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// Whose fault an error is.
typedef enum ShadeliftErrorKind {
  // There is no error.
  SHADELIFT_ERROR_KIND_NONE,
  // The input, the options or the arguments break their rules.
  SHADELIFT_ERROR_KIND_MALFORMED,
  // The input is sound, but this host cannot express it.
  SHADELIFT_ERROR_KIND_UNSUPPORTED,
  // The input is past one of the stated limits.
  SHADELIFT_ERROR_KIND_LIMIT,
  // A bug in shadelift.
  SHADELIFT_ERROR_KIND_INTERNAL,
} ShadeliftErrorKind;

// A stage, with the value of its `VkShaderStageFlagBits`.
typedef enum ShadeliftStage {
  SHADELIFT_STAGE_OTHER = 0,
  SHADELIFT_STAGE_VERTEX = 1,
  SHADELIFT_STAGE_HULL = 2,
  SHADELIFT_STAGE_DOMAIN = 4,
  SHADELIFT_STAGE_GEOMETRY = 8,
  SHADELIFT_STAGE_PIXEL = 16,
  SHADELIFT_STAGE_COMPUTE = 32,
  SHADELIFT_STAGE_TASK = 64,
  SHADELIFT_STAGE_MESH = 128,
} ShadeliftStage;

// What the host does in place of the guest's draw.
typedef enum ShadeliftRdna2LaunchKind {
  // A mesh draw of `workgroups`.
  SHADELIFT_RDNA2_LAUNCH_KIND_MESH,
  // A dispatch of `workgroups`, which fills the tessellation rings before the draw.
  SHADELIFT_RDNA2_LAUNCH_KIND_HULL,
  // With helper stages: a draw of `vertices` patches of one point.
  SHADELIFT_RDNA2_LAUNCH_KIND_DOMAIN,
  // With a helper stage: a mesh draw of `workgroups`.
  SHADELIFT_RDNA2_LAUNCH_KIND_DOMAIN_MESH,
  // With helper stages: the guest's own draw, as patches of three points.
  SHADELIFT_RDNA2_LAUNCH_KIND_RECTANGLE_PATCHES,
  // A triangle list of `vertices`, without indices.
  SHADELIFT_RDNA2_LAUNCH_KIND_RECTANGLE_TRIANGLES,
  SHADELIFT_RDNA2_LAUNCH_KIND_OTHER = -1,
} ShadeliftRdna2LaunchKind;

// How a program reaches memory that it may write.
typedef enum ShadeliftRdna2Written {
  // Past the last.
  SHADELIFT_RDNA2_WRITTEN_NONE,
  // A range, which is all of memory for a pointer or a descriptor that is not traced.
  SHADELIFT_RDNA2_WRITTEN_RANGE,
  // An image, whose bytes depend on its tiling.
  SHADELIFT_RDNA2_WRITTEN_IMAGE,
} ShadeliftRdna2Written;

// What a word of run-time data holds.
typedef enum ShadeliftRuntimeWord {
  // The draw's vertex offset, or its first vertex if it has no indices.
  SHADELIFT_RUNTIME_WORD_BASE_VERTEX,
  SHADELIFT_RUNTIME_WORD_BASE_INSTANCE,
  // The vertices, or indices, of the guest's draw.
  SHADELIFT_RUNTIME_WORD_DRAW_VERTICES,
  SHADELIFT_RUNTIME_WORD_DRAW_INSTANCES,
  SHADELIFT_RUNTIME_WORD_FIRST_INDEX,
  SHADELIFT_RUNTIME_WORD_FIRST_PRIMITIVE,
  // The threads of the whole dispatch.
  SHADELIFT_RUNTIME_WORD_GRID_THREADS_X,
  SHADELIFT_RUNTIME_WORD_GRID_THREADS_Y,
  SHADELIFT_RUNTIME_WORD_GRID_THREADS_Z,
  SHADELIFT_RUNTIME_WORD_RASTERIZER_SAMPLES,
  // A word that `shadelift_rdna2_runtime_data` gives, or that the JSON describes.
  SHADELIFT_RUNTIME_WORD_OTHER = -1,
} ShadeliftRuntimeWord;

// What the output declares at a binding, with the value of its `VkDescriptorType`.
typedef enum ShadeliftDescriptor {
  SHADELIFT_DESCRIPTOR_OTHER = -1,
  SHADELIFT_DESCRIPTOR_SAMPLER = 0,
  // Under the option `combined_samplers`. The texture and the sampler are each listed, at the same place.
  SHADELIFT_DESCRIPTOR_COMBINED_IMAGE_SAMPLER = 1,
  SHADELIFT_DESCRIPTOR_SAMPLED_IMAGE = 2,
  SHADELIFT_DESCRIPTOR_STORAGE_IMAGE = 3,
  SHADELIFT_DESCRIPTOR_UNIFORM_TEXEL_BUFFER = 4,
  SHADELIFT_DESCRIPTOR_STORAGE_TEXEL_BUFFER = 5,
  SHADELIFT_DESCRIPTOR_UNIFORM_BUFFER = 6,
  SHADELIFT_DESCRIPTOR_STORAGE_BUFFER = 7,
  SHADELIFT_DESCRIPTOR_INPUT_ATTACHMENT = 10,
} ShadeliftDescriptor;

// What the host must put in a binding. The JSON has the details of each.
typedef enum ShadeliftRole {
  // What the source binds under this name.
  SHADELIFT_ROLE_SOURCE,
  SHADELIFT_ROLE_COUNTER,
  SHADELIFT_ROLE_ELEMENT,
  SHADELIFT_ROLE_TEXEL_MIRROR,
  SHADELIFT_ROLE_RUNTIME_DATA,
  SHADELIFT_ROLE_STATIC_SAMPLER,
  SHADELIFT_ROLE_CONSTANT_DATA,
  SHADELIFT_ROLE_ADDRESS_TABLE,
  SHADELIFT_ROLE_ADDRESS_POOL,
  SHADELIFT_ROLE_SCRATCH,
  SHADELIFT_ROLE_COPY,
  SHADELIFT_ROLE_FAULTS,
  SHADELIFT_ROLE_NEAREST_SAMPLER,
  SHADELIFT_ROLE_OTHER = -1,
} ShadeliftRole;

// The entry points of a file.
typedef struct ShadeliftEntryPoints ShadeliftEntryPoints;

// Why something was refused, and where.
typedef struct ShadeliftError ShadeliftError;

// What a device can do.
typedef struct ShadeliftHost ShadeliftHost;

// What the bytecode omits, and how the output is wanted. Wherever they are taken, NULL gives the defaults.
typedef struct ShadeliftOptions ShadeliftOptions;

// Several stages that fit each other.
typedef struct ShadeliftPipeline ShadeliftPipeline;

// What is known of a program before any dispatch.
typedef struct ShadeliftRdna2Analysis ShadeliftRdna2Analysis;

// All that a dispatch can change in a program's translation. It holds no address and no constant.
typedef struct ShadeliftRdna2Key ShadeliftRdna2Key;

// What one dispatch gives a program. Make one for each thread, and use it again.
typedef struct ShadeliftRdna2Resolution ShadeliftRdna2Resolution;

// A piece of text.
typedef struct ShadeliftText ShadeliftText;

// The code and the reflection of one entry point. In the code it is called `main`.
typedef struct ShadeliftTranslation ShadeliftTranslation;

// Keeps its buffers from one shader to the next. Make one for each thread.
typedef struct ShadeliftTranslator ShadeliftTranslator;

// A function that can be translated.
typedef struct ShadeliftEntryPoint {
  // Empty if the format has one entry point and no name for it.
  const char *name;
  enum ShadeliftStage stage;
} ShadeliftEntryPoint;

// Where a program is.
typedef struct ShadeliftRdna2Program {
  size_t struct_size;
  // Machine code; or, if there is no header, any file that `shadelift_translate` takes.
  const void *code;
  size_t code_size;
  // The AGC header with its lists, or NULL.
  const void *header;
  size_t header_size;
  // The header's guest address, once the console has made its pointers absolute. 0 if it is as in a file.
  uint64_t header_address;
} ShadeliftRdna2Program;

// Fills `count` words from a guest address that is a multiple of 4, or returns false. It must not throw.
//
// Refuse memory that is unmapped, and memory that earlier work on the GPU has yet to write. The shader
// then reads it itself. A reader that is NULL refuses everything.
typedef bool (*ShadeliftMemoryReader)(void *context, uint64_t address, uint32_t *words, size_t count);

// How to launch one draw. The JSON of reflection has the sizes of the tessellation rings.
typedef struct ShadeliftRdna2Launch {
  size_t struct_size;
  enum ShadeliftRdna2LaunchKind kind;
  uint32_t workgroups[3];
  // In each instance.
  uint32_t vertices;
} ShadeliftRdna2Launch;

// Guest addresses from `start` up to `end`.
typedef struct ShadeliftRange {
  uint64_t start;
  uint64_t end;
} ShadeliftRange;

// The view that one element of an image binding needs. It has no swizzle.
//
// The JSON of reflection gives the binding's shape, and a format if the view must have that one.
typedef struct ShadeliftRdna2Image {
  size_t struct_size;
  // It also has the tiling.
  uint32_t descriptor[8];
  // Of the whole image.
  uint64_t address;
  uint32_t guest_format;
  // Of the whole image's first level.
  uint32_t size[3];
  uint32_t first_level;
  uint32_t level_count;
  uint32_t first_layer;
  // A cube is six.
  uint32_t layer_count;
  uint32_t samples;
  bool is_written;
} ShadeliftRdna2Image;

// The guest memory that a buffer descriptor covers.
typedef struct ShadeliftRdna2Buffer {
  size_t struct_size;
  uint32_t descriptor[4];
  // Bind it from here, rounded down to the host's alignment.
  uint64_t address;
  // The bytes that its records cover.
  uint64_t size;
  // The program reaches only this many of those, from the first.
  uint64_t touched;
  bool is_written;
  // The descriptor's own check lets accesses past `size`, so bind all the memory that follows.
  bool may_overrun;
} ShadeliftRdna2Buffer;

// The sampler that one element of a sampler binding needs. Its coordinates are always normalized.
typedef struct ShadeliftRdna2Sampler {
  size_t struct_size;
  // For what the rest cannot hold: mirroring once, and a border colour from a table.
  uint32_t descriptor[4];
  // A `VkFilter`.
  uint32_t magnify;
  // A `VkFilter`.
  uint32_t minify;
  // A `VkSamplerMipmapMode`, or -1 if only the first level is used.
  int32_t mip;
  // A `VkSamplerAddressMode` for each axis.
  uint32_t address[3];
  // The `VkBorderColor` for floats.
  uint32_t border;
  // A `VkCompareOp`, or -1 if it does not compare.
  int32_t compare;
  float min_level;
  float max_level;
  float bias;
  // 1 for none.
  uint32_t max_anisotropy;
} ShadeliftRdna2Sampler;

// A vertex attribute of one draw.
typedef struct ShadeliftRdna2Attribute {
  size_t struct_size;
  uint32_t location;
  // Its format is this many unsigned words, from one to four.
  uint32_t words;
  // Of the value for index 0.
  uint64_t address;
  uint32_t stride;
  // The records that the descriptor has from there. The shader ignores what the host reads past them.
  uint32_t count;
  bool per_instance;
} ShadeliftRdna2Attribute;

// What a translated entry point is, and what it needs.
typedef struct ShadeliftReflection {
  enum ShadeliftStage stage;
  // Zeros in a stage without workgroups, and where specialization constants set the size.
  uint32_t workgroup_size[3];
  // The subgroup size that the pipeline must require, with full subgroups, or 0.
  uint32_t subgroup_size;
  // Where the run-time data starts in the push constants.
  uint32_t push_constant_offset;
  // The size of that range. If it is 0, any run-time data goes in the binding with that role.
  uint32_t push_constant_size;
  size_t runtime_word_count;
  // The words to supply with each draw or dispatch.
  const enum ShadeliftRuntimeWord *runtime_words;
  size_t binding_count;
  size_t note_count;
  // Each approximation, and each default that was assumed.
  const char *const *notes;
} ShadeliftReflection;

// One binding, or one array of them.
typedef struct ShadeliftBinding {
  // Such as `cb0`, `t3_space1` or `buffer2`.
  const char *name;
  // What the programmer called it, or NULL.
  const char *label;
  // The descriptor set, or bind group.
  uint32_t group;
  uint32_t binding;
  // Where it starts in an array that it shares with others, under the option `array_per_kind`.
  uint32_t first_element;
  // 1, or the length of an array, or 0 for an array with no bound.
  uint32_t count;
  enum ShadeliftDescriptor descriptor;
  enum ShadeliftRole role;
  bool is_written;
} ShadeliftBinding;

// One stage to link. It goes in arrays, so it does not grow: its options do.
typedef struct ShadeliftSource {
  const void *bytes;
  size_t size;
  const struct ShadeliftOptions *options;
} ShadeliftSource;

#ifdef __cplusplus
extern "C" {
#endif // __cplusplus

// The release, such as "0.1.0".
const char *shadelift_version(void);

// Whose fault it is.
enum ShadeliftErrorKind shadelift_error_kind(const struct ShadeliftError *error);

// The kind, the cause and the place, in one line.
const char *shadelift_error_message(const struct ShadeliftError *error);

// The byte offset in the input, or -1.
int64_t shadelift_error_offset(const struct ShadeliftError *error);

// The source instruction, or NULL.
const char *shadelift_error_instruction(const struct ShadeliftError *error);

void shadelift_error_destroy(struct ShadeliftError *error);

const char *shadelift_text_characters(const struct ShadeliftText *text);

void shadelift_text_destroy(struct ShadeliftText *text);

// Lists the entry point that the options name, or else all of them.
struct ShadeliftText *shadelift_disassemble(const void *bytes,
                                            size_t size,
                                            const struct ShadeliftOptions *options,
                                            struct ShadeliftError **error);

// Finds the entry points, and translates none.
struct ShadeliftEntryPoints *shadelift_entry_points(const void *bytes,
                                                    size_t size,
                                                    const struct ShadeliftOptions *options,
                                                    struct ShadeliftError **error);

// NULL past the last.
const struct ShadeliftEntryPoint *shadelift_entry_point(const struct ShadeliftEntryPoints *entry_points, size_t index);

void shadelift_entry_points_destroy(struct ShadeliftEntryPoints *entry_points);

// Step one: decodes and traces a program.
//
// `back_half` is NULL unless the program comes in two halves. `reader` is asked only for code outside the
// program, such as a callee whose address is in the options' user SGPRs.
struct ShadeliftRdna2Analysis *shadelift_rdna2_analyse(struct ShadeliftTranslator *translator,
                                                       const struct ShadeliftRdna2Program *program,
                                                       const struct ShadeliftRdna2Program *back_half,
                                                       const struct ShadeliftOptions *options,
                                                       ShadeliftMemoryReader reader,
                                                       void *context,
                                                       struct ShadeliftError **error);

void shadelift_rdna2_analysis_destroy(struct ShadeliftRdna2Analysis *analysis);

// Step three: translates a program for a key, which may have been stored by an earlier run.
struct ShadeliftTranslation *shadelift_rdna2_emit(struct ShadeliftTranslator *translator,
                                                  const struct ShadeliftRdna2Analysis *analysis,
                                                  const struct ShadeliftRdna2Key *key,
                                                  const struct ShadeliftHost *host,
                                                  const struct ShadeliftOptions *options,
                                                  struct ShadeliftError **error);

// The stages that must stand beside a translated program, in the order of the pipeline. There may be none.
struct ShadeliftPipeline *shadelift_rdna2_helper_stages(struct ShadeliftTranslator *translator,
                                                        const struct ShadeliftTranslation *translation,
                                                        const struct ShadeliftHost *host,
                                                        const struct ShadeliftOptions *options,
                                                        struct ShadeliftError **error);

// The hull and domain stages that draw patches of three points as a rectangle list.
//
// They follow any vertex shader that writes a position, and four floats at each location whose bit is in
// `interpolated` or in `flat`.
struct ShadeliftPipeline *shadelift_rdna2_rectangle_stages(struct ShadeliftTranslator *translator,
                                                           uint32_t interpolated,
                                                           uint32_t flat,
                                                           const struct ShadeliftHost *host,
                                                           const struct ShadeliftOptions *options,
                                                           struct ShadeliftError **error);

// For a hash table. It may differ from one release to the next.
uint64_t shadelift_rdna2_key_hash(const struct ShadeliftRdna2Key *key);

// Equal keys give equal shaders, for one host and one set of options.
bool shadelift_rdna2_key_equal(const struct ShadeliftRdna2Key *first, const struct ShadeliftRdna2Key *second);

struct ShadeliftRdna2Key *shadelift_rdna2_key_copy(const struct ShadeliftRdna2Key *key);

// The key as JSON, to store. It has a version.
struct ShadeliftText *shadelift_rdna2_key_save(const struct ShadeliftRdna2Key *key);

struct ShadeliftRdna2Key *shadelift_rdna2_key_load(const char *json, struct ShadeliftError **error);

void shadelift_rdna2_key_destroy(struct ShadeliftRdna2Key *key);

// The launch for a guest's draw of this many vertices or indices, or false if the host draws as the guest does.
bool shadelift_rdna2_launch(const struct ShadeliftTranslation *translation,
                            uint32_t vertices,
                            uint32_t instances,
                            struct ShadeliftRdna2Launch *launch);

struct ShadeliftRdna2Resolution *shadelift_rdna2_resolution_create(void);

void shadelift_rdna2_resolution_destroy(struct ShadeliftRdna2Resolution *resolution);

// Step two: reads the descriptors and constants of one dispatch or draw, and makes its key.
//
// Once `resolution` has grown, neither this nor any function that reads a resolution allocates.
// A hull or primitive program may also use s0 and s1, which are words 32 and 33 of `user_sgprs`.
bool shadelift_rdna2_resolve(const struct ShadeliftRdna2Analysis *analysis,
                             const uint32_t *user_sgprs,
                             size_t user_sgpr_count,
                             uint64_t code_address,
                             ShadeliftMemoryReader reader,
                             void *context,
                             struct ShadeliftRdna2Resolution *resolution,
                             struct ShadeliftError **error);

// What to look the translation up by. It changes with the next resolve, so copy one that you keep.
const struct ShadeliftRdna2Key *shadelift_rdna2_resolution_key(const struct ShadeliftRdna2Resolution *resolution);

// Fills in the words of a translation's run-time data that are the guest's to give, and leaves the others.
//
// Each buffer is taken to be bound from its address rounded down to a multiple of `alignment`. It returns
// false if `count` is less than the translation's `runtime_word_count`.
bool shadelift_rdna2_runtime_data(const struct ShadeliftRdna2Resolution *resolution,
                                  const struct ShadeliftTranslation *translation,
                                  uint32_t alignment,
                                  uint32_t *words,
                                  size_t count);

// One range of the guest memory that was read, or false past the last.
//
// While these and the user SGPRs stay the same, so does the resolution.
bool shadelift_rdna2_read(const struct ShadeliftRdna2Resolution *resolution,
                          size_t index,
                          struct ShadeliftRange *range);

// One of the things that the program may write, but for GDS and the targets of a draw.
//
// It fills `range` or `image`, as the result says.
enum ShadeliftRdna2Written shadelift_rdna2_written(const struct ShadeliftRdna2Resolution *resolution,
                                                   size_t index,
                                                   struct ShadeliftRange *range,
                                                   struct ShadeliftRdna2Image *image);

// The buffer for the binding called `name`, or false if it has none.
bool shadelift_rdna2_buffer(const struct ShadeliftRdna2Resolution *resolution,
                            const char *name,
                            struct ShadeliftRdna2Buffer *buffer);

// The view for one element of the binding called `name`; 0, if that is no array.
//
// False means that the element is never meant to be used, so any image of the right kind will do.
bool shadelift_rdna2_image(const struct ShadeliftRdna2Resolution *resolution,
                           const char *name,
                           uint32_t element,
                           struct ShadeliftRdna2Image *image);

// The same for a sampler.
bool shadelift_rdna2_sampler(const struct ShadeliftRdna2Resolution *resolution,
                             const char *name,
                             uint32_t element,
                             struct ShadeliftRdna2Sampler *sampler);

// One of the attributes that the shader reads under the option `vertex_attributes`, or false past the last.
bool shadelift_rdna2_attribute(const struct ShadeliftRdna2Resolution *resolution,
                               size_t index,
                               struct ShadeliftRdna2Attribute *attribute);

const struct ShadeliftReflection *shadelift_translation_reflection(const struct ShadeliftTranslation *translation);

// One of the bindings that the code uses. NULL past the last.
const struct ShadeliftBinding *shadelift_translation_binding(const struct ShadeliftTranslation *translation,
                                                             size_t index);

// `profile` is JSON, or a preset: vulkan, vulkan-guarded, vulkan1.1, vulkan1.2, vulkan1.3, webgpu, chrome or wgpu.
struct ShadeliftHost *shadelift_host_create(const char *profile, struct ShadeliftError **error);

void shadelift_host_destroy(struct ShadeliftHost *host);

// Reads options from JSON. A misspelt field is an error.
struct ShadeliftOptions *shadelift_options_create(const char *json, struct ShadeliftError **error);

// Names the entry point, so that a name from a file need not be written as JSON.
bool shadelift_options_set_entry(struct ShadeliftOptions *options, const char *entry, struct ShadeliftError **error);

void shadelift_options_destroy(struct ShadeliftOptions *options);

struct ShadeliftTranslator *shadelift_translator_create(void);

void shadelift_translator_destroy(struct ShadeliftTranslator *translator);

// Translates one entry point. The format is told from the content, and the host decides the target.
struct ShadeliftTranslation *shadelift_translate(struct ShadeliftTranslator *translator,
                                                 const void *bytes,
                                                 size_t size,
                                                 const struct ShadeliftHost *host,
                                                 const struct ShadeliftOptions *options,
                                                 struct ShadeliftError **error);

// The words of the SPIR-V, or NULL if the host takes WGSL.
const uint32_t *shadelift_translation_spirv(const struct ShadeliftTranslation *translation);

// The WGSL, or NULL if the host takes SPIR-V.
const char *shadelift_translation_wgsl(const struct ShadeliftTranslation *translation);

// The bytes of either, without the zero that ends WGSL.
size_t shadelift_translation_size(const struct ShadeliftTranslation *translation);

// The whole of its reflection, as JSON.
const char *shadelift_translation_json(const struct ShadeliftTranslation *translation);

void shadelift_translation_destroy(struct ShadeliftTranslation *translation);

// Translates the stages of a pipeline together, so that their inputs, outputs and bindings agree.
struct ShadeliftPipeline *shadelift_link(const struct ShadeliftSource *sources,
                                         size_t count,
                                         const struct ShadeliftHost *host,
                                         struct ShadeliftError **error);

// The stages are in the order in which they were given. NULL past the last.
const struct ShadeliftTranslation *shadelift_pipeline_stage(const struct ShadeliftPipeline *pipeline, size_t index);

void shadelift_pipeline_destroy(struct ShadeliftPipeline *pipeline);

#ifdef __cplusplus
}  // extern "C"
#endif  // __cplusplus

#endif  /* SHADELIFT_H */
