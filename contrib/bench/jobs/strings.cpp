// Fills and drops maps whose keys and values are too long to lie inside their std::string.
#include <cstdio>
#include <map>
#include <string>

int main()
{
    unsigned random = 1;
    size_t entries = 0;
    for (int round = 0; round < 1000; round++) {
        std::map<std::string, std::string> settings;
        for (size_t i = 0; i < 2000; i++) {
            random = random * 1664525 + 1013904223;
            settings["renderer.shadows.cascade." + std::to_string(random >> 15)] = std::string(20 + i % 40, 'x');
        }
        entries += settings.size();
    }
    std::printf("%zu\n", entries);
}
