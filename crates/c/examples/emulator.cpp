// RDNA2's three steps, as an emulator takes them: analyse once, resolve each dispatch, and emit each new key.

#include <shadelift.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <unordered_map>
#include <vector>

template <typename Object> using Owned = std::unique_ptr<Object, void (*)(Object *)>;

// Where the last call left its error.
static ShadeliftError *error;

static void check(bool has_succeeded) {
    if (!has_succeeded) {
        std::cerr << shadelift_error_message(error) << '\n';
        std::exit(1);
    }
}

template <typename Object> Owned<Object> own(Object *object, void (*destroy)(Object *)) {
    check(object != nullptr);
    return {object, destroy};
}

// The guest's memory, from address 0.
using Memory = std::vector<uint32_t>;

static bool read_memory(void *context, uint64_t address, uint32_t *words, size_t count) {
    const auto &memory = *static_cast<const Memory *>(context);
    if (address / 4 + count > memory.size()) {
        return false;
    }
    std::copy_n(&memory[address / 4], count, words);
    return true;
}

struct Shader {
    Owned<ShadeliftRdna2Key> key;
    Owned<ShadeliftTranslation> translation; // An emulator would keep a VkPipeline here too.
};

using Cache = std::unordered_map<const ShadeliftRdna2Key *, Shader, decltype(&shadelift_rdna2_key_hash),
                                 decltype(&shadelift_rdna2_key_equal)>;

static void bind(const ShadeliftRdna2Resolution *resolution, const ShadeliftTranslation *translation) {
    const uint32_t alignment = 16; // The host's `storage_buffer_alignment`.
    for (size_t index = 0; const auto *binding = shadelift_translation_binding(translation, index); ++index) {
        ShadeliftRdna2Buffer buffer{};
        buffer.struct_size = sizeof buffer;
        if (shadelift_rdna2_buffer(resolution, binding->name, &buffer)) {
            std::cout << binding->name << ": " << buffer.size << " bytes at " << buffer.address << '\n';
        }
    }
    std::vector<uint32_t> push_constants(shadelift_translation_reflection(translation)->runtime_word_count);
    check(
        shadelift_rdna2_runtime_data(resolution, translation, alignment, push_constants.data(), push_constants.size()));
}

int main() {
    // s_load_dwordx4 s[4:7], s[0:1], 0; buffer_store_dword v0, v0, s[4:7], 0 idxen; s_endpgm
    const uint32_t code[] = {0xf4080100, 0xfa000000, 0xe0702000, 0x80010000, 0xbf810000};
    // Three buffer descriptors. The last has another stride, so it needs another shader.
    Memory memory = {4096, 4 << 16, 64, 0x01016fac, 8192, 4 << 16, 32, 0x01016fac, 8192, 8 << 16, 64, 0x01016fac};

    const char *state = R"({"workgroup_size": [64, 1, 1], "rdna2": {"user_sgpr_count": 2}})";
    const auto options = own(shadelift_options_create(state, &error), shadelift_options_destroy);
    const auto host = own(shadelift_host_create("vulkan", &error), shadelift_host_destroy);
    const auto translator = own(shadelift_translator_create(), shadelift_translator_destroy);
    const auto resolution = own(shadelift_rdna2_resolution_create(), shadelift_rdna2_resolution_destroy);

    ShadeliftRdna2Program program{};
    program.struct_size = sizeof program;
    program.code = code;
    program.code_size = sizeof code;
    const auto analysis =
        own(shadelift_rdna2_analyse(translator.get(), &program, nullptr, options.get(), nullptr, nullptr, &error),
            shadelift_rdna2_analysis_destroy);

    Cache cache(0, shadelift_rdna2_key_hash, shadelift_rdna2_key_equal);
    for (const uint32_t descriptor_address : {0U, 16U, 32U}) {
        const uint32_t user_sgprs[] = {descriptor_address, 0};
        check(
            shadelift_rdna2_resolve(analysis.get(), user_sgprs, 2, 0, read_memory, &memory, resolution.get(), &error));
        const auto *key = shadelift_rdna2_resolution_key(resolution.get());
        if (cache.count(key) == 0) {
            Shader shader{
                own(shadelift_rdna2_key_copy(key), shadelift_rdna2_key_destroy),
                own(shadelift_rdna2_emit(translator.get(), analysis.get(), key, host.get(), options.get(), &error),
                    shadelift_translation_destroy),
            };
            const auto *kept_key = shader.key.get();
            cache.emplace(kept_key, std::move(shader));
        }
        bind(resolution.get(), cache.at(key).translation.get());
    }
    std::cout << cache.size() << " shaders\n";
}
