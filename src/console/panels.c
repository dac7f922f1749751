#include "console/panels.h"

#include <strings.h>

const struct panel panels[] = {
    {GROUP_SUMMARY, "llm", "LLM", "the heap's users, by summary group"},
    {GROUP_DEFAULT, "llmfull", "LLMFULL", "the heap's users, by tag"},
    {GROUP_PLATFORM, "llmplatform", "Platform", "who owns the resident memory"},
    {GROUP_OVERHEAD, "llmoverhead", "Overhead", "the tracker's own memory"},
    {GROUP_ASSETS, "llmassets", "Assets", "the heap by asset"},
    {GROUP_ASSET_CLASSES, "llmassetclasses", "AssetClasses", "the heap by class of asset"},
    {GROUP_THREADS, "llmthreads", "Threads", "the heap by thread"},
    {GROUP_SIZES, "llmsizes", "Sizes", "the heap by size of block"},
    {GROUP_MODULES, "llmmodules", "Modules", "the heap by library"},
    {GROUP_FUNCTIONS, "llmfunctions", "Functions", "the heap by function"},
    {GROUP_PLATFORM_THREADS, "llmplatformthreads", "PlatformThreads", "mappings by thread"},
    {GROUP_PLATFORM_SIZES, "llmplatformsizes", "PlatformSizes", "mappings by size"},
    {GROUP_PLATFORM_MODULES, "llmplatformmodules", "PlatformModules", "mappings by library"},
    {GROUP_PLATFORM_FUNCTIONS, "llmplatformfunctions", "PlatformFunctions", "mappings by function"},
};

const struct panel *panel_of(enum group_id group)
{
    const struct panel *panel = panels;
    while (panel->group != group)
        panel++;
    return panel;
}

const struct panel *panel_named(const char *name)
{
    for (size_t i = 0; i < GROUP_COUNT; i++)
        if (strcasecmp(panels[i].name, name) == 0)
            return &panels[i];
    return NULL;
}
