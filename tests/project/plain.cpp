// A program that names nothing of the library, not even malloc, so a linker sees no need for it. It leaves 3 MiB, and
// kills itself if it gets an argument, which keeps its segment.
#include <csignal>

static char *volatile kept;

int main(int argc, char **)
{
    kept = new char[3UL * 1024 * 1024];
    return argc > 1 ? std::raise(SIGKILL) : 0;
}
