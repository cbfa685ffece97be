/* Runs a command, then prints its seconds, processor seconds and peak resident bytes as a last line.
 *
 * A child's peak starts at the size of the process that forked it, so Python cannot take this
 * measurement itself: the parent has to be as small as this one. */

#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define MAXRSS_UNIT 1L
#else
#define MAXRSS_UNIT 1024L
#endif

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec + time.tv_nsec / 1e9;
}

int main(int argc, char **argv) {
    if (argc < 2) {
        fputs("usage: meter COMMAND [ARGUMENT...]\n", stderr);
        return 2;
    }
    double began = now();
    pid_t child = fork();
    if (child == 0) {
        execvp(argv[1], argv + 1);
        perror(argv[1]);
        _exit(127);
    }
    int status;
    struct rusage usage;
    if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
        perror("meter");
        return 1;
    }
    double busy = usage.ru_utime.tv_sec + usage.ru_stime.tv_sec
        + (usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6;
    printf("\n%.6f %.6f %ld\n", now() - began, busy, usage.ru_maxrss * MAXRSS_UNIT);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
