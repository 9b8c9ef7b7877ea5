/* The start of the standalone file. It copies the Python inside it to files that exist only in memory, and
 * runs that. The rest of the file is a zip archive, from which Python imports. boot.py takes over from here. */

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The build lists these: the interpreter, then libraries (lib*), then extension modules. */
extern const struct part { const char *name, *start, *end; } parts[];

static void fail(const char *what) {
    fprintf(stderr, "genie: %s: %s\n", what, strerror(errno));
    exit(1);
}

static char *format(const char *shape, const char *text, int number) {
    char *made;
    if (asprintf(&made, shape, text, number) < 0) fail("cannot start");
    return made;
}

static int in_memory(const struct part *part) {
    int fd = syscall(SYS_memfd_create, part->name, 0);
    if (fd < 0) fail("cannot make a file in memory, which needs Linux 3.17 or newer");
    for (const char *at = part->start; at < part->end;) {
        ssize_t written = write(fd, at, part->end - at);
        if (written <= 0) fail("there is no room in memory for its Python");
        at += written;
    }
    return fd;
}

int main(int count, char **arguments, char **environment) {
    int fd;
    while ((fd = open("/proc/self/exe", O_RDONLY)) >= 0 && fd <= STDERR_FILENO) continue; /* one was closed */
    if (fd < 0) fail("cannot read itself through /proc");

    int python = in_memory(&parts[0]);
    char *libraries = "", *descriptors = format("%s=%d", "genie.zip", fd);
    descriptors = format("%s python.bin=%d", descriptors, python);
    for (const struct part *part = &parts[1]; part->name; part++) {
        int made = in_memory(part);
        if (!strncmp(part->name, "lib", 3)) libraries = format("%s /proc/self/fd/%d", libraries, made);
        if (asprintf(&descriptors, "%s %s=%d", descriptors, part->name, made) < 0) fail("cannot start");
    }

    /* Settings for another Python are set aside. boot.py puts them back for the programs that genie runs. */
    int variables = 0;
    while (environment[variables]) variables++;
    char *settings[variables + 3], *command[count + 7];
    for (int at = 0; at < variables; at++) {
        int in_the_way = !strncmp(environment[at], "PYTHON", 6) || !strncmp(environment[at], "LD_PRELOAD=", 11);
        settings[at] = in_the_way ? format("GENIE_ASIDE_%s", environment[at], 0) : environment[at];
    }
    settings[variables] = format("%s=/proc/self/fd/%d", "PYTHONHOME", fd);
    settings[variables + 1] = format("LD_PRELOAD=%s", libraries, 0);
    settings[variables + 2] = NULL;

    char *start[] = {arguments[0], "-SBP", "-c", "from genie_boot import main; main()", descriptors, arguments[0]};
    memcpy(command, start, sizeof start);
    memcpy(command + 6, arguments + 1, count * sizeof *arguments);
    execve(format("%s/%d", "/proc/self/fd", python), command, settings);
    fail(errno == ENOENT ? "needs glibc 2.17 or newer, and its loader is not on this system"
                         : "this system does not let a program run from memory");
}
