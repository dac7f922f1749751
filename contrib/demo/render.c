#include "render.h"

#include "system.h"
#include "worker.h"

enum { MAX_NEWCOMERS = 256, TRIANGLES_PER_OBJECT = 4200 };

struct scene {
    struct view view;
    uint32_t newcomer_count;
    llm_demand newcomers[MAX_NEWCOMERS];

    /* The Submit thread adds these up. */
    uint32_t draw_calls;
    int64_t gpu_time;
};

static struct worker *render_thread, *submit_thread;

/* The game fills one scene while the other is drawn. */
static struct scene next, drawn;

/* On the Submit thread. */

static void create_vertex_buffer(llm_origin origin, void *argument)
{
    struct mesh *mesh = argument;
    LLM_COMMAND_SCOPE(origin, "CreateVertexBuffer", mesh->name);
    mesh->buffer = gpu_create_buffer(mesh->size);
    gpu_upload(mesh->buffer);
}

static void draw_objects(llm_origin origin, void *argument)
{
    LLM_COMMAND_SCOPE(origin, "DrawObjects", NULL);
    struct scene *scene = argument;
    scene->gpu_time += gpu_draw(scene->view.objects);
    scene->draw_calls += scene->view.objects;
    LLM_COUNTER_ADD("Render", "Draw calls", scene->view.objects);
}

static void present(llm_origin origin, void *argument)
{
    LLM_COMMAND_SCOPE(origin, "Present", NULL);
    const struct scene *scene = argument;
    for (uint32_t i = 0; i < scene->newcomer_count; i++) {
        const llm_asset_event shown = {.to = LLM_ASSET_FIRST_PRESENTED, .render_time = scene->gpu_time};
        llm_demand_record(scene->newcomers[i], &shown);
    }
    llm_world_report(scene->view.world, LLM_WORLD_DRAW_CALLS, scene->draw_calls);
    llm_world_report(scene->view.world, LLM_WORLD_PRIMITIVES, (int64_t)scene->draw_calls * TRIANGLES_PER_OBJECT);
    llm_world_report(scene->view.world, LLM_WORLD_GPU_TIME, scene->gpu_time);
}

/* On the Render thread. */

static void begin_frame(llm_origin origin, void *meshes)
{
    LLM_COMMAND_SCOPE(origin, "BeginFrame", NULL);
    for (struct mesh *mesh = meshes; mesh; mesh = mesh->next)
        worker_submit(submit_thread, create_vertex_buffer, mesh);
}

static void draw_shadows(struct scene *scene)
{
    LLM_PHASE_SCOPE("Shadows");
    LLM_CYCLE_SCOPE("Render", "ShadowDepths");
    pretend_to_work(600);
    worker_submit(submit_thread, draw_objects, scene);
}

static void draw_base_pass(struct scene *scene)
{
    LLM_PHASE_SCOPE("BasePass");
    LLM_CYCLE_SCOPE("Render", "OpaqueObjects");
    pretend_to_work(1500);
    worker_submit(submit_thread, draw_objects, scene);
}

static void draw_scene(llm_origin origin, void *scene)
{
    LLM_COMMAND_SCOPE(origin, "DrawScene", NULL);
    draw_shadows(scene);
    draw_base_pass(scene);
    worker_submit(submit_thread, present, scene);
}

/* On the game thread. */

void render_begin_frame(struct mesh *meshes)
{
    worker_submit(render_thread, begin_frame, meshes);
}

void render_wait(void)
{
    LLM_WAIT_SCOPE("Game", "WaitForRender");
    worker_wait(render_thread);
    worker_wait(submit_thread);
}

void render_set_view(struct view view)
{
    next.view = view;
}

void render_show(llm_demand demand)
{
    if (next.newcomer_count < MAX_NEWCOMERS)
        next.newcomers[next.newcomer_count++] = demand;
}

static bool start(void)
{
    submit_thread = worker_start("Submit");
    if (!submit_thread)
        return false;
    render_thread = worker_start("Render");
    if (!render_thread)
        worker_stop(submit_thread);
    return render_thread != NULL;
}

static void tick(const struct frame *frame)
{
    (void)frame;
    render_wait();
    drawn = next;
    next.newcomer_count = 0;
    render_begin_frame(NULL);
    worker_submit(render_thread, draw_scene, &drawn);
}

static void stop(void)
{
    worker_stop(render_thread);
    worker_stop(submit_thread);
}

const struct system render_system = {.name = "renderer", .start = start, .tick = tick, .stop = stop};
