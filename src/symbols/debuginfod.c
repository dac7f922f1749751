#include "symbols/debuginfod.h"

#ifdef HAVE_DEBUGINFOD

#include "base/clock.h"
#include "base/xalloc.h"
#include "symbols/file_cache.h"

#include <dlfcn.h>
#include <elfutils/debuginfod.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Otherwise a server that never answers would cost its timeout for every library. */
#define REST_AFTER_TIMEOUT (60 * SECOND)

struct request {
    char *build_id, *module_path;
    struct debuginfod_answer answer;
    struct request *next;
};

/* The lock guards the list, the answers, and the start and end of the job. */
static struct {
    pthread_mutex_t lock;
    struct request *requests;
    struct job job;
    bool is_working, is_closed;
    debuginfod_waiter *waiter;
} queue = {.lock = PTHREAD_MUTEX_INITIALIZER};

/* The job's. It is loaded and not linked, since it brings some thirty libraries that would slow every start. */
static struct {
    debuginfod_client *client;
    __typeof__(debuginfod_find_debuginfo) *find;
    int64_t rests_until;
} library;

bool debuginfod_is_built_in(void)
{
    return true;
}

static int report_progress(debuginfod_client *client, long done, long total)
{
    (void)client;
    return !job_report(&queue.job, done > 0 ? (size_t)done : 0, total > 0 ? (size_t)total : 0);
}

#define LOAD(handle, function) ((__typeof__(function) *)dlsym(handle, #function))

static bool load_library(void)
{
    void *handle = dlopen(DEBUGINFOD_SONAME, RTLD_NOW);
    if (!handle || !(library.client = LOAD(handle, debuginfod_begin)()))
        return false;
    LOAD(handle, debuginfod_set_progressfn)(library.client, report_progress);
    library.find = LOAD(handle, debuginfod_find_debuginfo);
    return true;
}

/* So that whoever takes the answer finds the tables loaded, even the thread that answers keys. */
static void load_tables(const char *path)
{
    struct elf_file file;
    if (!elf_file_open(&file, path))
        return;
    struct cached_file *cached = file_cache_acquire(&file);
    file_cache_functions(cached, &file, FUNCTIONS_SYMTAB);
    file_cache_functions(cached, &file, FUNCTIONS_LABELS);
    file_cache_lines(cached, &file);
    file_cache_release(cached);
    elf_file_close(&file);
}

static struct debuginfod_answer failure(const char *cause)
{
    return (struct debuginfod_answer){.state = DEBUGINFOD_FAILED, .cause = cause};
}

static struct debuginfod_answer download(const char *build_id)
{
    if (!library.client && !load_library())
        return failure(DEBUGINFOD_SONAME " is not installed");
    if (clock_now() < library.rests_until)
        return failure(strerror(ETIME));
    char *path = NULL;
    const int result = library.find(library.client, (const unsigned char *)build_id, 0, &path);
    if (result == -ETIME)
        library.rests_until = clock_now() + REST_AFTER_TIMEOUT;
    if (result < 0)
        return failure(result == -ENOENT ? "not found" : strerror(-result));
    close(result);
    load_tables(path);
    return (struct debuginfod_answer){.state = DEBUGINFOD_FOUND, .path = path};
}

static bool download_all(struct job *job, void *context)
{
    (void)context;
    pthread_mutex_lock(&queue.lock);
    for (struct request *request = queue.requests; request && job_report(job, 0, 0); request = request->next) {
        if (request->answer.state != DEBUGINFOD_PENDING)
            continue;
        pthread_mutex_unlock(&queue.lock);
        const struct debuginfod_answer answer = download(request->build_id);
        pthread_mutex_lock(&queue.lock);
        request->answer = answer;
    }
    queue.is_working = false;
    pthread_mutex_unlock(&queue.lock);
    return true;
}

/* The job must not run on into the libraries' destructors, nor leave half a file in the cache. */
static void close_queue(void)
{
    pthread_mutex_lock(&queue.lock);
    queue.is_closed = true;
    pthread_mutex_unlock(&queue.lock);
    job_cancel(&queue.job);
    job_wait(&queue.job);
}

static bool start_working(void)
{
    if (!queue.is_working && !queue.is_closed) {
        job_wait(&queue.job);
        queue.is_working = job_start(&queue.job, download_all, NULL);
    }
    return queue.is_working;
}

static const struct request *find_or_add(const char *build_id, const char *module_path)
{
    struct request **link = &queue.requests;
    for (; *link; link = &(*link)->next)
        if (strcmp((*link)->build_id, build_id) == 0)
            return *link;
    if (!queue.requests)
        atexit(close_queue);
    struct request *request = *link = xalloc(1, sizeof *request);
    *request = (struct request){
        .build_id = xcopy_text(build_id), .module_path = xcopy_text(module_path), .answer.state = DEBUGINFOD_PENDING};
    if (!start_working())
        request->answer = failure("no thread could be started");
    return request;
}

static bool has_servers(void)
{
    const char *urls = getenv(DEBUGINFOD_VARIABLE);
    return urls && urls[strspn(urls, " ")];
}

struct debuginfod_answer debuginfod_ask(const char *build_id, const char *module_path)
{
    if (!*build_id || !has_servers())
        return (struct debuginfod_answer){.state = DEBUGINFOD_NOT_ASKED};
    debuginfod_waiter *waiter = syscall(SYS_gettid) == getpid() ? queue.waiter : NULL;
    pthread_mutex_lock(&queue.lock);
    const struct request *request = find_or_add(build_id, module_path);
    const bool waits = waiter && request->answer.state == DEBUGINFOD_PENDING;
    while (waits && request->answer.state == DEBUGINFOD_PENDING) {
        pthread_mutex_unlock(&queue.lock);
        waiter(request->module_path, job_progress(&queue.job));
        nanosleep(&(const struct timespec){.tv_nsec = 2 * MILLISECOND}, NULL);
        pthread_mutex_lock(&queue.lock);
    }
    const struct debuginfod_answer answer = request->answer;
    pthread_mutex_unlock(&queue.lock);
    if (waits)
        waiter(NULL, 1);
    return answer;
}

debuginfod_waiter *debuginfod_set_waiter(debuginfod_waiter *waiter)
{
    debuginfod_waiter *before = queue.waiter;
    queue.waiter = waiter;
    return before;
}

const struct job *debuginfod_job(void)
{
    pthread_mutex_lock(&queue.lock);
    const bool is_working = queue.is_working;
    pthread_mutex_unlock(&queue.lock);
    return is_working ? &queue.job : NULL;
}

#else

bool debuginfod_is_built_in(void)
{
    return false;
}

struct debuginfod_answer debuginfod_ask(const char *build_id, const char *module_path)
{
    (void)build_id, (void)module_path;
    return (struct debuginfod_answer){.state = DEBUGINFOD_NOT_ASKED};
}

debuginfod_waiter *debuginfod_set_waiter(debuginfod_waiter *waiter)
{
    return waiter;
}

const struct job *debuginfod_job(void)
{
    return NULL;
}

#endif
