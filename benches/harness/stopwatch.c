/* `stopwatch REPORT LIMIT COMMAND...` runs a command for at most LIMIT seconds, and writes its elapsed seconds and
 * peak resident bytes to the file REPORT.
 *
 * A child of Python would be charged with Python's memory and with the time that Python takes to start it. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#ifdef __APPLE__
#define RESIDENT_UNIT 1L
#else
#define RESIDENT_UNIT 1024L
#endif

int main(int argc, char **argv) {
  if (argc < 4) {
    fprintf(stderr, "usage: stopwatch REPORT LIMIT COMMAND...\n");
    return 2;
  }
  struct timespec began, ended;
  clock_gettime(CLOCK_MONOTONIC, &began);
  pid_t child = fork();
  if (child == 0) {
    alarm((unsigned)atoi(argv[2]));
    execvp(argv[3], argv + 3);
    perror(argv[3]);
    _exit(127);
  }
  int status;
  struct rusage usage;
  if (child < 0 || wait4(child, &status, 0, &usage) < 0) {
    perror("stopwatch");
    return 1;
  }
  clock_gettime(CLOCK_MONOTONIC, &ended);
  FILE *report = fopen(argv[1], "w");
  if (report == NULL) {
    perror(argv[1]);
    return 1;
  }
  double seconds = (double)(ended.tv_sec - began.tv_sec) + 1e-9 * (double)(ended.tv_nsec - began.tv_nsec);
  fprintf(report, "%.9f %ld\n", seconds, usage.ru_maxrss * RESIDENT_UNIT);
  fclose(report);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
