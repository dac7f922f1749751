#include "inject/ptrace/interrupted_call.h"

#include "base/mem.h"
#include "inject/ptrace/sandbox.h"
#include "inject/ptrace/stub.h"
#include "proc/procfs.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>

/* The kernel's own results, which the program never sees. */
enum { ERESTARTSYS = 512, ERESTARTNOINTR, ERESTARTNOHAND, ERESTART_RESTARTBLOCK = 516 };

enum { SYSCALL_SIZE = 2, MEMORY_DEVICES = 1 };

/* The instruction leaves its successor's address in rcx. That tells a result from a call that has been wound back. */
static bool has_result(const struct user_regs_struct *registers)
{
    return (int64_t)registers->orig_rax >= 0 && registers->rcx == registers->rip;
}

int64_t interrupted_call_number(const struct user_regs_struct *registers)
{
    const int64_t problem = -(int64_t)registers->rax;
    const bool waits = problem == ERESTARTSYS || problem == ERESTARTNOHAND || problem == ERESTART_RESTARTBLOCK;
    return has_result(registers) && waits ? (int64_t)registers->orig_rax : -1;
}

struct user_regs_struct interrupted_call_restarted(struct user_regs_struct registers)
{
    const int64_t problem = -(int64_t)registers.rax;
    if (interrupted_call_number(&registers) >= 0 || (has_result(&registers) && problem == ERESTARTNOINTR)) {
        registers.rax = problem == ERESTART_RESTARTBLOCK ? SYS_restart_syscall : registers.orig_rax;
        registers.rip -= SYSCALL_SIZE;
    }
    return registers;
}

/* What a descriptor is, as far as that tells whether a transfer would have gone on. */
enum { BLOCKS = 1 << 0, IS_STREAM_SOCKET = 1 << 1, IS_ENDLESS = 1 << 2 /* as /dev/zero */ };

static bool is_blocking(int32_t thread, int fd)
{
    char name[32];
    snprintf(name, sizeof name, "fdinfo/%d", fd);
    struct procfs_file file;
    if (!procfs_open(&file, procfs_folder_of(thread).path, name))
        return false;
    long flags = O_NONBLOCK;
    for (char *line; (line = procfs_line(&file));)
        if (strcmp(procfs_word(&line), "flags:") == 0)
            flags = strtol(line, NULL, 8);
    procfs_close(&file);
    return !(flags & O_NONBLOCK);
}

static unsigned traits_of(int32_t thread, int fd)
{
    char path[64], protocol[32] = "";
    struct stat file;
    snprintf(path, sizeof path, "/proc/%d/fd/%d", thread, fd);
    if (stat(path, &file) != 0 || S_ISREG(file.st_mode) || S_ISBLK(file.st_mode) || !is_blocking(thread, fd))
        return 0;
    getxattr(path, "system.sockprotoname", protocol, sizeof protocol - 1);
    return BLOCKS | (strstr(protocol, "TCP") || strstr(protocol, "STREAM") ? IS_STREAM_SOCKET : 0) |
           (S_ISCHR(file.st_mode) && major(file.st_rdev) == MEMORY_DEVICES ? IS_ENDLESS : 0);
}

enum shape { SHAPE_BUFFER, SHAPE_LENGTH, SHAPE_VECTORS, SHAPE_MESSAGE };

/* The calls that a program may rightly expect to transfer everything. Arguments count from 0. */
static const struct transfer {
    int64_t number;
    enum shape shape;
    int data;       /* the first argument of that shape */
    unsigned needs; /* of the descriptor in argument 0 */
    int flags;      /* the argument with MSG_ flags, or 0 */
    uint64_t needed_flags;
} transfers[] = {
    {SYS_write, SHAPE_BUFFER, 1, BLOCKS, 0, 0},
    {SYS_writev, SHAPE_VECTORS, 1, BLOCKS, 0, 0},
    {SYS_sendto, SHAPE_BUFFER, 1, BLOCKS, 3, 0},
    {SYS_sendmsg, SHAPE_MESSAGE, 1, BLOCKS, 2, 0},
    {SYS_sendfile, SHAPE_LENGTH, 3, BLOCKS, 0, 0},
    {SYS_recvfrom, SHAPE_BUFFER, 1, IS_STREAM_SOCKET, 3, MSG_WAITALL},
    {SYS_recvmsg, SHAPE_MESSAGE, 1, IS_STREAM_SOCKET, 2, MSG_WAITALL},
    {SYS_read, SHAPE_BUFFER, 1, IS_ENDLESS, 0, 0},
    {SYS_getrandom, SHAPE_BUFFER, 0, 0, 0, 0},
};

/* What goes on the thread's stack, as far as the last vector. */
struct rest {
    struct stub_rest_frame frame;
    struct msghdr message;
    struct iovec vectors[IOV_MAX];
};

/* Returns how many vectors are left. */
static size_t skip_vectors(const struct image *image, uint64_t address, size_t count, uint64_t done,
                           struct iovec *vectors)
{
    if (count > IOV_MAX || image_read(image, address, vectors, count * sizeof *vectors) != count * sizeof *vectors)
        return 0;
    size_t first = 0;
    for (; first < count && vectors[first].iov_len <= done; first++)
        done -= vectors[first].iov_len;
    if (first < count)
        vectors[first] = (struct iovec){(char *)vectors[first].iov_base + done, vectors[first].iov_len - done};
    memmove(vectors, vectors + first, (count - first) * sizeof *vectors);
    return count - first;
}

static size_t size_of_rest(size_t vectors)
{
    return offsetof(struct rest, vectors) + vectors * sizeof(struct iovec);
}

static uint64_t place_of_rest(const struct rest *rest, size_t vectors)
{
    return (rest->frame.rsp - RED_ZONE - size_of_rest(vectors)) & ~UINT64_C(15);
}

/* Changes the arguments at `data` to what is left. Returns false if nothing is. */
static bool take_off_done(const struct image *image, enum shape shape, unsigned long long *const *data,
                          struct rest *rest, size_t *vectors)
{
    const uint64_t done = rest->frame.done;
    struct msghdr *message = &rest->message;
    switch (shape) {
    case SHAPE_BUFFER:
        *data[0] += done;
        return (*data[1] -= done) > 0;
    case SHAPE_LENGTH:
        return (*data[0] -= done) > 0;
    case SHAPE_VECTORS:
        *data[1] = *vectors = skip_vectors(image, *data[0], *data[1], done, rest->vectors);
        *data[0] = place_of_rest(rest, *vectors) + offsetof(struct rest, vectors);
        return *vectors > 0;
    default:
        if (!REMOTE_GET(image, *data[0], message))
            return false;
        *vectors = skip_vectors(image, (uintptr_t)message->msg_iov, message->msg_iovlen, done, rest->vectors);
        *data[0] = place_of_rest(rest, *vectors) + offsetof(struct rest, message);
        *message = (struct msghdr){.msg_iov = (void *)(place_of_rest(rest, *vectors) + offsetof(struct rest, vectors)),
                                   .msg_iovlen = *vectors};
        return *vectors > 0;
    }
}

/* The thread is left as though it were waiting in stub_rest. A stack of any kind has room for a signal's frame. */
static void go_on_with_rest(struct tracee *tracee, const struct transfer *transfer)
{
    enum { SMALLEST_SIGNAL_FRAME = 2048 };
    struct user_regs_struct next = tracee->registers;
    unsigned long long *const arguments[] = {&next.rdi, &next.rsi, &next.rdx, &next.r10};
    const uint64_t flags = transfer->flags ? *arguments[transfer->flags] : 0;
    struct rest rest = {.frame = {next.rax, next.rsi, next.rdi, next.rdx, next.r10, next.rip, next.rsp}};
    size_t vectors = 0;
    if ((flags & (MSG_WAITALL | MSG_DONTWAIT | MSG_PEEK | MSG_OOB)) != transfer->needed_flags ||
        !take_off_done(tracee->process->image, transfer->shape, arguments + transfer->data, &rest, &vectors) ||
        (transfer->needs && !(traits_of(tracee->id, (int)next.rdi) & transfer->needs)))
        return;

    const size_t size = size_of_rest(vectors);
    const uint64_t routine = stub_address(tracee, stub_rest);
    next.rsp = place_of_rest(&rest, vectors);
    next.rip = next.rcx = routine + SYSCALL_SIZE;
    next.rax = (uint64_t)-ERESTARTNOHAND;
    if (routine && (size <= SMALLEST_SIGNAL_FRAME || tracee_has_stack_room(tracee, 2 * sizeof rest)) &&
        tracee_write(tracee, next.rsp, &rest, size)) {
        tracee->registers = next;
        tracee_set_registers(tracee);
    }
}

/* With ERESTARTNOHAND, a call still ends if a signal of the program's own has a handler. close must never be repeated.
 */
void interrupted_call_mend(struct tracee *tracee)
{
    struct user_regs_struct *registers = &tracee->registers;
    const int64_t number = (int64_t)registers->orig_rax, result = (int64_t)registers->rax;
    if (!has_result(registers))
        return;
    if ((result == -EINTR && number != SYS_close) ||
        (result == -ERESTART_RESTARTBLOCK && number != SYS_restart_syscall && !sandbox_allows_resuming(tracee))) {
        registers->rax = (uint64_t)-ERESTARTNOHAND;
        tracee_set_registers(tracee);
    }
    for (size_t i = 0; result > 0 && i < COUNT_OF(transfers); i++)
        if (transfers[i].number == number)
            go_on_with_rest(tracee, &transfers[i]);
}
