/* A process that closes every descriptor, before and after a double fork, gets the lowest numbers back and nobody
 * else writes to them. */
#include "case.h"

#include <fcntl.h>
#include <sys/stat.h>

static void close_and_work(int keep)
{
    int file[8];
    for (int fd = 3; fd < 1024; fd++)
        if (fd != keep)
            close(fd);
    churn(5000);
    for (int i = 0; i < 8; i++) {
        char name[] = "daemon-XXXXXX";
        CHECK((file[i] = mkstemp(name)) == 3 + i);
        unlink(name);
    }
    for (int i = 0; i < 5; i++) {
        churn(5000);
        usleep(30000);
    }
    for (int i = 0; i < 8; i++) {
        struct stat st;
        CHECK(fstat(file[i], &st) == 0 && st.st_size == 0 && close(file[i]) == 0);
    }
}

int main(void)
{
    int done[2];
    char c = 0;
    close_and_work(-1);
    CHECK(pipe(done) == 0);
    pid_t pid = fork();
    if (pid == 0) {
        CHECK(setsid() > 0);
        if (fork())
            exit(0);
        alarm(10);
        int null = open("/dev/null", O_RDWR);
        CHECK(dup2(done[1], 200) == 200 && dup2(null, 0) == 0 && dup2(null, 1) == 1);
        close_and_work(200);
        CHECK(write(200, "y", 1) == 1);
        exit(0);
    }
    close(done[1]);
    CHECK(reap(pid) == 0);
    CHECK(read(done[0], &c, 1) == 1 && c == 'y');
    CHECK(read(done[0], &c, 1) == 0);
    return pass();
}
