#include "inject/tracer.h"

#include "base/bounds.h"
#include "base/clock.h"
#include "proc/procfs.h"
#include "proc/tasks.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRACER_NAME "llm-tracer"

#define REAPING_GAP (100 * MILLISECOND)

static bool is_own_process;

static bool is_tracer(int64_t id)
{
    struct procfs_stat stat;
    return id > 0 && procfs_read_stat(procfs_folder_of((int32_t)id).path, &stat) && strcmp(stat.name, TRACER_NAME) == 0;
}

/* A copy is traced from its birth, and has its score before it is let go. */
enum tracer_role tracer_role_of(int32_t pid)
{
    const struct procfs_folder proc = procfs_folder_of(pid);
    struct procfs_stat stat;
    if (!procfs_read_stat(proc.path, &stat) || !stat.forked)
        return TRACER_ROLE_NONE;
    if (strcmp(stat.name, TRACER_NAME) == 0)
        return TRACER_ROLE_TRACER;
    const bool is_copy =
        stat.exit_signal == 0 && (is_tracer(procfs_number(proc.path, "status", "TracerPid:")) ||
                                  procfs_number(proc.path, "oom_score_adj", "") == TRACER_COPY_OOM_SCORE_ADJ);
    return is_copy ? TRACER_ROLE_COPY : TRACER_ROLE_NONE;
}

/* The kernel checks this as it does ptrace, before it looks at the address. */
static bool may_trace(int32_t pid)
{
    char byte;
    return process_vm_readv(tasks_find_live(pid), &(struct iovec){&byte, 1}, 1, &(struct iovec){NULL, 1}, 1, 0) == 1 ||
           errno == EFAULT;
}

static bool explain_refusal(int32_t pid, struct error *error)
{
    struct stat owner;
    const int64_t yama = procfs_number("/proc/sys/kernel/yama", "ptrace_scope", "");
    const bool is_ours = stat(procfs_folder_of(pid).path, &owner) == 0 && owner.st_uid == geteuid();
    if (yama == 3)
        return error_set(error, "kernel.yama.ptrace_scope is 3, so nobody may trace a process until the next boot");
    if (geteuid() == 0)
        return error_set(error, "no permission to trace process %d; in a container, add the capability SYS_PTRACE",
                         pid);
    if (is_ours && yama > 0)
        return error_set(error,
                         "no permission to trace process %d, since kernel.yama.ptrace_scope is %d; use sudo, or set "
                         "that to 0",
                         pid, (int)yama);
    return error_set(error, "no permission to trace process %d: it is another user's, or forbids tracing; use sudo",
                     pid);
}

bool tracer_check_access(int32_t pid, struct error *error)
{
    struct procfs_stat stat;
    if (!procfs_read_stat(procfs_folder_of(pid).path, &stat))
        return error_set(error, "there is no process %d", pid);
    if (stat.kernel_thread)
        return error_set(error, "process %d is a thread of the kernel", pid);
    const int32_t thread = tasks_find_live(pid);
    if (thread == 0)
        return error_set(error, "process %d has ended", pid);
    if (pid == getpid())
        return error_set(error, "process %d is this llmtop", pid);
    const int64_t tracer = procfs_number(procfs_folder_of(thread).path, "status", "TracerPid:");
    if (tracer > 0)
        return error_set(error, "process %d is being traced by process %d; try again once that has let go", pid,
                         (int)tracer);
    return may_trace(pid) || explain_refusal(pid, error);
}

bool tracer_send(int channel, const void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t sent = TEMP_FAILURE_RETRY(send(channel, (const char *)bytes + done, size - done, MSG_NOSIGNAL));
        if (sent <= 0)
            return false;
        done += (size_t)sent;
    }
    return true;
}

bool tracer_receive(int channel, void *bytes, size_t size)
{
    for (size_t done = 0; done < size;) {
        const ssize_t got = TEMP_FAILURE_RETRY(recv(channel, (char *)bytes + done, size - done, 0));
        if (got <= 0)
            return false;
        done += (size_t)got;
    }
    return true;
}

void tracer_set_watchdog(unsigned seconds)
{
    if (is_own_process)
        alarm(seconds);
}

static void block_signals(void)
{
    sigset_t signals;
    sigfillset(&signals);
    if (is_own_process)
        sigdelset(&signals, SIGALRM);
    pthread_sigmask(SIG_SETMASK, &signals, NULL);
}

static void *run_work(void *argument)
{
    const struct tracer *tracer = argument;
    tracer->work(tracer->far_end, tracer->context);
    return NULL;
}

/* Only those that have ended, since a wait also takes a stopped thread's signal. The main thread's status is its
 * parent's. */
static void reap_ended_threads(int32_t pid)
{
    size_t count;
    int32_t *ids = tasks_list(pid, &count);
    for (size_t i = 0; i < count; i++) {
        siginfo_t state = {0};
        if (ids[i] != pid && waitid(P_PID, (id_t)ids[i], &state, WEXITED | WNOHANG | WNOWAIT | __WALL) == 0 &&
            state.si_pid != 0 && state.si_code != CLD_TRAPPED && state.si_code != CLD_STOPPED)
            waitpid(ids[i], NULL, __WALL);
    }
    free(ids);
}

/* An exec waits until the tracer has reaped the threads that it kills, while the work may be waiting in ptrace for the
 * exec. So the work has a thread of its own. */
static void work_and_reap(struct tracer *tracer)
{
    pthread_t worker;
    if (pthread_create(&worker, NULL, run_work, tracer) != 0)
        return;
    for (;; reap_ended_threads(tracer->image->pid)) {
        const int64_t until = clock_wall() + REAPING_GAP;
        if (pthread_timedjoin_np(worker, NULL, &(struct timespec){until / SECOND, until % SECOND}) == 0)
            return;
    }
}

static void close_all_but(int first, int second)
{
    const int highest = (int)larger(first, second);
    for (int fd = 0; fd < highest; fd++)
        if (fd != first && fd != second)
            close(fd);
    closefrom(highest + 1);
}

/* With a session and a name of its own, it is spared by whatever is aimed at llmtop. It keeps no lock or pipe open. */
static _Noreturn void work_in_process(struct tracer *tracer)
{
    is_own_process = true;
    block_signals();
    signal(SIGALRM, SIG_DFL);
    setsid();
    close_all_but(tracer->far_end, tracer->image->memory);
    const bool allowed = may_trace(tracer->image->pid);
    if (tracer_send(tracer->far_end, &allowed, sizeof allowed) && allowed)
        work_and_reap(tracer);
    _exit(0);
}

static void *work_in_thread(void *argument)
{
    struct tracer *tracer = argument;
    block_signals();
    work_and_reap(tracer);
    close(tracer->far_end);
    return NULL;
}

static bool open_channel(struct tracer *tracer)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return false;
    tracer->channel = ends[0];
    tracer->far_end = ends[1];
    return true;
}

static bool start_process(struct tracer *tracer)
{
    if (!open_channel(tracer))
        return false;
    tracer->process = fork();
    if (tracer->process == 0)
        work_in_process(tracer);
    close(tracer->far_end);
    bool allowed = false;
    if (!tracer_receive(tracer->channel, &allowed, sizeof allowed) || !allowed)
        tracer_finish(tracer);
    return allowed;
}

static int start_thread(struct tracer *tracer)
{
    tracer->process = 0;
    if (!open_channel(tracer))
        return errno;
    const int problem = pthread_create(&tracer->thread, NULL, work_in_thread, tracer);
    if (problem) {
        close(tracer->channel);
        close(tracer->far_end);
    }
    return problem;
}

bool tracer_start(struct tracer *tracer, const struct image *image, tracer_work *work, const void *context,
                  struct error *error)
{
    *tracer = (struct tracer){.image = image, .work = work, .context = context};
    char own_name[16] = "";
    prctl(PR_GET_NAME, own_name);
    prctl(PR_SET_NAME, TRACER_NAME); /* so that the tracer is born with it */
    const int problem = start_process(tracer) ? 0 : start_thread(tracer);
    prctl(PR_SET_NAME, own_name);
    return !problem || error_set(error, "cannot start tracing: %s", strerror(problem));
}

void tracer_dismiss(const struct tracer *tracer)
{
    shutdown(tracer->channel, SHUT_WR);
}

void tracer_finish(struct tracer *tracer)
{
    shutdown(tracer->channel, SHUT_RDWR);
    close(tracer->channel);
    if (tracer->process == 0)
        pthread_join(tracer->thread, NULL);
    else if (tracer->process > 0)
        TEMP_FAILURE_RETRY(waitpid(tracer->process, NULL, 0));
}
