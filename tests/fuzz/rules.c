/* Any bytes as a file of rules. */
#include "fuzz.h"

#include "attribution/rules.h"

#include <string.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct fuzz_file file = fuzz_file(data, size);
    struct rules rules = {0};
    struct error error = {""};
    REQUIRE(rules_load(&rules, file.path, &error) || *error.text);
    close(file.fd);
    for (size_t i = 0; i < rules.count; i++) {
        const struct rule *rule = &rules.items[i];
        REQUIRE(*rule->glob && fuzz_is_safe(rule->glob));
        REQUIRE(!rule->tag || (*rule->tag && *rule->tag != '/' && !strstr(rule->tag, "//") && fuzz_is_safe(rule->tag)));
        REQUIRE(glob_matches(rule->glob, rule->glob));
    }
    rules_free(&rules);
    return 0;
}
