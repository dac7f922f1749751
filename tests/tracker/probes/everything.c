/* Uses every macro and function of the public headers, as C or as C++. Prints whether the tracker is on. */
#include <llm/engine_tags.h>
#include <llm/llm.h>
#include <stdio.h>

static int evaluated;

static const char *name(void)
{
    evaluated++;
    return "Name";
}

int main(void)
{
    static char pool[64];
    const llm_tag tag = llm_tag_register("A/B", "Group");
    const llm_context context = llm_context_capture();
    llm_engine_tags_register();
    LLM_SCOPE(tag);
    LLM_SCOPE_NAMED("A");
    LLM_PLATFORM_SCOPE(tag);
    LLM_PLATFORM_SCOPE_NAMED("A");
    LLM_ENGINE_SCOPE(Textures);
    LLM_ENGINE_PLATFORM_SCOPE(Audio);
    LLM_SCOPE_ASSET(name());
    LLM_SCOPE_ASSET_CLASS(name());
    LLM_SCOPE_CONTEXT(context);
    LLM_SCOPE_PAUSE(LLM_KIND_MAPPING);

    const llm_scope outermost = llm_enter(llm_active_tag());
    llm_enter_platform(llm_active_platform_tag());
    llm_enter_asset("a");
    llm_enter_asset_class("b");
    llm_enter_context(context);
    llm_enter_pause(LLM_KIND_EXTERNAL);
    llm_push(tag);
    llm_push_platform(tag);
    llm_push_asset("a");
    llm_push_asset_class("b");
    llm_push_context(context);
    llm_push_pause(LLM_KIND_ALL);
    llm_pop();
    llm_leave(&outermost);

    llm_report_alloc(LLM_KIND_POOL, pool, 8, tag);
    llm_report_move(LLM_KIND_POOL, pool, pool + 8);
    llm_report_free(LLM_KIND_POOL, pool + 8);
    llm_report_map(NULL, 0);
    llm_report_unmap(NULL, 0);
    llm_mark("done");
    llm_estimate_set(pool, 8, tag);
    llm_estimate_remove(pool);
    llm_present();
    llm_frame();
    const bool was_active = llm_is_active();
    printf("active %d, then %d; evaluated %d\n", was_active, llm_init(NULL), evaluated);
    return 0;
}
