// usage: translate SHADER OUTPUT.spv
//
// Translates a shader to SPIR-V, and prints its bindings.

#include <shadelift.h>

#include <fstream>
#include <iostream>
#include <iterator>
#include <memory>
#include <vector>

template <typename Object> auto own(Object *object, void (*destroy)(Object *)) {
    return std::unique_ptr<Object, void (*)(Object *)>(object, destroy);
}

int main(int count, char **arguments) {
    std::ifstream input(count == 3 ? arguments[1] : "", std::ios::binary);
    if (!input) {
        std::cerr << "usage: translate SHADER OUTPUT.spv\n";
        return 2;
    }
    const std::vector<char> bytes{std::istreambuf_iterator<char>(input), {}};

    const auto host = own(shadelift_host_create("vulkan", nullptr), shadelift_host_destroy);
    const auto translator = own(shadelift_translator_create(), shadelift_translator_destroy);
    ShadeliftError *error = nullptr;
    const auto translation =
        own(shadelift_translate(translator.get(), bytes.data(), bytes.size(), host.get(), nullptr, &error),
            shadelift_translation_destroy);
    if (!translation) {
        std::cerr << shadelift_error_message(error) << '\n';
        shadelift_error_destroy(error);
        return 1;
    }

    for (size_t index = 0; const auto *binding = shadelift_translation_binding(translation.get(), index); ++index) {
        std::cout << binding->name << ": set " << binding->group << ", binding " << binding->binding
                  << ", VkDescriptorType " << binding->descriptor << '\n';
    }
    std::ofstream output(arguments[2], std::ios::binary);
    output.write(reinterpret_cast<const char *>(shadelift_translation_spirv(translation.get())),
                 static_cast<std::streamsize>(shadelift_translation_size(translation.get())));
    if (!output.flush()) {
        std::cerr << "cannot write " << arguments[2] << '\n';
        return 1;
    }
}
