/* The native scan worker. It only reads. worker.py is its twin, and a test holds the two to the same answers. */

#define _GNU_SOURCE
#define _FILE_OFFSET_BITS 64
#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "wire.h"
#include "globs.h"

enum { EDGES = 5, BIG_BLOCKS = 2048, SIGNS_PER_GLOB = 200, NAMES_AT_ONCE = 100000 }; /* as in protocol.py */
enum { HELD_FOLDERS = 16 };

typedef struct {
    int64_t parent, depth, blocks, size, items, newest, pending;
    struct { int64_t blocks, files; } ages[EDGES + 1];
    char *path;      /* until it has been read */
    char *name;      /* none for a folder that was asked for */
    Buffer left_out; /* a job's names, sorted */
} Row;

typedef struct { uint64_t inode; size_t offset; } Name;
typedef struct { int64_t user, blocks, items; } Owner;
typedef struct { uint64_t inode, next; uint16_t length; uint8_t type; char name[]; } KernelEntry;

#define COUNT(buffer, Type) ((buffer).length / sizeof(Type))
#define AT(buffer, Type, index) ((Type *)(buffer).data + (index))
#define APPEND(buffer, Type) ((Type *)extend(&(buffer), sizeof(Type)))
#define ROW(index) AT(rows, Row, index)

/* The orders */
static int64_t edges[EDGES];
static Globs mount_points, mount_parents, telling, excluded_names, excluded_paths, wanted;

/* The batch in hand */
static Buffer rows, waiting, owners, extras;
static struct { int64_t row; int fd; bool open; } held[HELD_FOLDERS]; /* by depth */

/* The folder in hand */
static Buffer names, spellings, signs, big, links, matches, joined;
static struct { uint64_t folder; int count; } *told; /* for each telling glob, and then for sockets */
static uint64_t folders_read;
static int error;

/* Tell the scanner now and then that a slow disk is being read, and that nothing hangs. */
static void heartbeat(void) {
    static time_t last;
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
    if (last && now.tv_sec != last) send_message("", 0);
    last = now.tv_sec;
}

/* Good until the next call. */
static char *join(const char *folder, const char *name) {
    joined.length = 0;
    if (strcmp(folder, "/")) put(&joined, folder, strlen(folder));
    put(&joined, "/", 1);
    put(&joined, name, strlen(name) + 1);
    return joined.data;
}

static char *copy(const char *text, size_t length) {
    char *made = memcpy(resize(NULL, length + 1), text, length);
    made[length] = 0;
    return made;
}

static int by_spelling(const void *one, const void *other) { return strcmp(*(char **)one, *(char **)other); }

static int by_inode(const void *one, const void *other) {
    const Name *a = one, *b = other;
    return a->inode != b->inode ? (a->inode > b->inode) - (a->inode < b->inode) : (a->offset > b->offset) * 2 - 1;
}

static void add_row(Row row) {
    *APPEND(waiting, int64_t) = COUNT(rows, Row);
    *APPEND(rows, Row) = row;
}

static void own(const struct stat *info) {
    size_t at = COUNT(owners, Owner);
    while (at && AT(owners, Owner, at - 1)->user != info->st_uid) at--;
    Owner *owner = at ? AT(owners, Owner, at - 1) : APPEND(owners, Owner);
    if (!at) *owner = (Owner){info->st_uid, 0, 0};
    owner->blocks += info->st_blocks;
    owner->items++;
}

static void note_name(const char *name, const struct stat *info) {
    int32_t glob = match(&telling, name, strlen(name));
    if (glob == NO_MATCH && S_ISSOCK(info->st_mode)) glob = telling.count;
    if (glob != NO_MATCH) {
        if (told[glob].folder != folders_read) told[glob].folder = folders_read, told[glob].count = 0;
        if (told[glob].count < SIGNS_PER_GLOB) told[glob].count++, put_text(item(&signs), name);
    }
    if (has(&wanted, name)) {
        put_head(item(&matches), '(', 7);
        put_text(&matches, name);
        put_number(&matches, info->st_mode);
        put_number(&matches, info->st_blocks);
        put_number(&matches, info->st_size);
        put_number(&matches, info->st_mtime);
        put_wide(&matches, 0, info->st_ino, 1);
        put_number(&matches, info->st_nlink);
    }
}

/* Sparse files can claim more bytes between them than a number holds. */
static int64_t capped_sum(int64_t one, int64_t other) { return one > INT64_MAX - other ? INT64_MAX : one + other; }

static void count_file(Row *row, const char *name, const struct stat *info) {
    if (info->st_mtime > row->newest) row->newest = info->st_mtime;
    if (info->st_blocks >= BIG_BLOCKS) {
        put_head(item(&big), '(', 3);
        put_text(&big, name);
        put_number(&big, info->st_blocks);
        put_number(&big, info->st_mtime);
    }
    if (info->st_nlink > 1) {
        put_head(item(&links), '(', 4);
        put_wide(&links, info->st_dev, info->st_ino, 1);
        put_number(&links, info->st_blocks);
        put_number(&links, info->st_size);
        put_number(&links, info->st_uid);
        return;
    }
    int bucket = 0;
    while (bucket < EDGES && edges[bucket] < info->st_mtime) bucket++;
    row->ages[bucket].blocks += info->st_blocks;
    row->ages[bucket].files++;
    row->blocks += info->st_blocks;
    row->size = capped_sum(row->size, info->st_size);
    own(info);
}

static bool is_left_out(const Row *row, const char *name, bool has_mounts) {
    const Buffer *list = &row->left_out;
    return (list->length && bsearch(&name, list->data, COUNT(*list, char *), sizeof(char *), by_spelling)) ||
           (has_mounts && has(&mount_points, join(row->path, name))) || has(&excluded_names, name) ||
           (excluded_paths.count && has(&excluded_paths, join(row->path, name)));
}

/* Count the names gathered so far. Inode order is disk order, which matters when the cache is cold. */
static void count_names(int64_t index, int fd) {
    bool has_mounts = has(&mount_parents, ROW(index)->path);
    if (names.length) qsort(names.data, COUNT(names, Name), sizeof(Name), by_inode);
    for (size_t at = 0; at < COUNT(names, Name); at++) {
        const char *name = spellings.data + AT(names, Name, at)->offset;
        Row *row = ROW(index); /* `add_row` may move it */
        struct stat info;
        if (at % 64 == 0) heartbeat();
        if (is_left_out(row, name, has_mounts)) continue;
        if (fstatat(fd, name, &info, AT_SYMLINK_NOFOLLOW)) {
            if (errno != ENOENT) error = errno;
            continue;
        }
        row->items++;
        note_name(name, &info);
        if (!S_ISDIR(info.st_mode)) {
            count_file(row, name, &info);
            continue;
        }
        own(&info);
        join(row->path, name);
        add_row((Row){.parent = index, .depth = row->depth + 1, .blocks = info.st_blocks, .size = info.st_size,
                      .newest = info.st_mtime, .pending = 1, .path = copy(joined.data, joined.length - 1),
                      .name = copy(name, strlen(name))});
    }
    names.length = spellings.length = 0;
}

static void list_folder(int64_t index, int fd) {
    static _Alignas(KernelEntry) char listing[1 << 16];
    long length;
    while ((length = syscall(SYS_getdents64, fd, listing, sizeof listing)) > 0) {
        heartbeat();
        for (long at = 0; at < length; at += ((KernelEntry *)(listing + at))->length) {
            const KernelEntry *entry = (KernelEntry *)(listing + at);
            if (!strcmp(entry->name, ".") || !strcmp(entry->name, "..")) continue;
            *APPEND(names, Name) = (Name){entry->inode, spellings.length};
            put(&spellings, entry->name, strlen(entry->name) + 1);
            if (COUNT(names, Name) == NAMES_AT_ONCE) count_names(index, fd);
        }
    }
    if (length < 0 && errno != ENOENT) error = errno;
    count_names(index, fd);
}

/* Only its owner and root may read a folder without stamping it, which would be a write to the disk. */
static int open_at(int above, const char *path) {
    int flags = O_RDONLY | O_DIRECTORY | O_NOFOLLOW, fd = openat(above, path, flags | O_NOATIME);
    return fd < 0 && errno == EPERM ? openat(above, path, flags) : fd;
}

/* A path of any length, a piece at a time. */
static int open_path(int above, const char *path) {
    char piece[PATH_MAX];
    int fd = above;
    for (bool last = false; !last && fd != -1;) {
        last = strnlen(path, PATH_MAX) < PATH_MAX;
        const char *cut = last ? strchr(path, 0) : memrchr(path, '/', PATH_MAX);
        if (!cut) _exit(1);
        *(char *)mempcpy(piece, path, cut - path) = 0;
        int below = last ? open_at(fd, piece) : openat(fd, piece, O_PATH | O_DIRECTORY), why = errno;
        if (fd != above) close(fd);
        fd = below, errno = why, path = cut + 1;
    }
    return fd;
}

static void let_go(int at) {
    if (held[at].open) close(held[at].fd);
    held[at].open = false;
}

static void read_folder(int64_t index) {
    Row *row = ROW(index);
    int here = row->depth % HELD_FOLDERS, above = (row->depth + HELD_FOLDERS - 1) % HELD_FOLDERS;
    bool beside = held[above].open && held[above].row == row->parent;
    let_go(here);
    int fd = beside ? open_at(held[above].fd, row->name) : open_path(AT_FDCWD, row->path);
    error = fd < 0 && errno != ENOENT && errno != ENOTDIR ? errno : 0; /* or gone since its parent was read */
    row->pending = 0;
    folders_read++;
    if (fd >= 0) {
        held[here].row = index, held[here].fd = fd, held[here].open = true;
        list_folder(index, fd);
        row = ROW(index);
    }
    if (signs.count || big.count || links.count || matches.count || error) {
        put_head(item(&extras), '(', 7);
        put_number(&extras, index);
        put_text(&extras, row->path);
        put_list(&extras, &signs);
        put_list(&extras, &big);
        put_list(&extras, &links);
        put_list(&extras, &matches);
        put_text(&extras, error ? strerror(error) : "");
    }
    free(row->path);
    row->path = NULL;
}

static void put_row(Buffer *answer, const Row *row) {
    int64_t figures[] = {row->blocks, row->size, row->items, row->newest, row->pending};
    put_head(answer, '[', 8);
    put_number(answer, row->parent);
    put_text(answer, row->name ? row->name : "");
    for (int at = 0; at < 5; at++) put_number(answer, figures[at]);
    struct __attribute__((packed)) { uint8_t bucket; uint32_t files; int64_t blocks; } ages[EDGES + 1];
    int used = 0;
    for (int bucket = 0; bucket <= EDGES; bucket++) {
        ages[used].bucket = bucket;
        ages[used].files = row->ages[bucket].files;
        ages[used].blocks = row->ages[bucket].blocks;
        used += row->ages[bucket].files > 0;
    }
    put_head(answer, 's', used * sizeof *ages);
    put(answer, ages, used * sizeof *ages);
}

static void answer_batch(void) {
    static Buffer answer;
    for (size_t index = COUNT(rows, Row); index--;) {
        Row *row = ROW(index), *above = row->parent < 0 ? NULL : ROW(row->parent);
        if (!above) continue;
        above->blocks += row->blocks, above->items += row->items, above->pending += row->pending;
        above->size = capped_sum(above->size, row->size);
        if (row->newest > above->newest) above->newest = row->newest;
    }
    answer.length = 0;
    put_head(&answer, '(', 4);
    put_head(&answer, '[', COUNT(rows, Row));
    for (size_t index = 0; index < COUNT(rows, Row); index++) put_row(&answer, ROW(index));
    put_list(&answer, &extras);
    put_head(&answer, '[', COUNT(waiting, int64_t));
    for (size_t at = 0; at < COUNT(waiting, int64_t); at++) {
        put_head(&answer, '(', 2);
        put_number(&answer, *AT(waiting, int64_t, at));
        put_text(&answer, ROW(*AT(waiting, int64_t, at))->path);
    }
    put_head(&answer, '[', COUNT(owners, Owner));
    for (size_t at = 0; at < COUNT(owners, Owner); at++) {
        put_head(&answer, '(', 3);
        put_number(&answer, AT(owners, Owner, at)->user);
        put_number(&answer, AT(owners, Owner, at)->blocks);
        put_number(&answer, AT(owners, Owner, at)->items);
    }
    send_message(answer.data, answer.length);
}

static void forget_batch(void) {
    for (size_t index = 0; index < COUNT(rows, Row); index++) {
        Row *row = ROW(index);
        for (size_t at = 0; at < COUNT(row->left_out, char *); at++) free(*AT(row->left_out, char *, at));
        free(row->left_out.data), free(row->path), free(row->name);
    }
    rows.length = waiting.length = owners.length = 0;
}

static void take_orders(void) {
    receive_message();
    if (take_head('(') != 5 || take_head('[') != EDGES) _exit(1);
    for (int at = 0; at < EDGES; at++) edges[at] = take_number();
    for (int32_t left = take_head('['); left > 0; left--) {
        char *point = take_text(), *slash = strrchr(point, '/');
        add_exact(&mount_points, point);
        add_exact(&mount_parents, copy(point, slash && slash > point ? (size_t)(slash - point) : *point != 0));
    }
    for (int32_t left = take_head('['); left > 0; left--) add_glob(&telling, take_text());
    for (int32_t left = take_head('['); left > 0; left--) {
        char *glob = take_text();
        add_glob(strchr(glob, '/') ? &excluded_paths : &excluded_names, glob);
    }
    for (int32_t left = take_head('['); left > 0; left--) add_glob(&wanted, take_text());
    size_t size = (telling.count + 1) * sizeof *told;
    told = memset(resize(NULL, size), 0, size);
}

/* Returns the budget. */
static int64_t take_jobs(void) {
    receive_message();
    take_head('(');
    for (int32_t jobs = take_head('['); jobs > 0; jobs--) {
        take_head('(');
        Row row = {.parent = -1, .pending = 1, .path = take_text()};
        for (int32_t left = take_head('['); left > 0; left--) *APPEND(row.left_out, char *) = take_text();
        if (row.left_out.length) qsort(row.left_out.data, COUNT(row.left_out, char *), sizeof(char *), by_spelling);
        add_row(row);
    }
    return take_number();
}

int main(void) {
    take_orders();
    for (;;) {
        for (int64_t budget = take_jobs(); waiting.length && budget > 0;) {
            waiting.length -= sizeof(int64_t);
            int64_t index = *AT(waiting, int64_t, COUNT(waiting, int64_t));
            read_folder(index);
            budget -= 3 + ROW(index)->items;
        }
        for (int at = 0; at < HELD_FOLDERS; at++) let_go(at); /* hold no folder while idle */
        answer_batch();
        forget_batch();
    }
}
