/* The twin of globs.py: sets of names, and shell globs as Python's fnmatch reads them. */

enum { SLOTS = 1024, NO_MATCH = INT32_MAX };

typedef struct Pattern {
    char *text;
    int32_t number;
    struct Pattern *next;
} Pattern;

typedef struct {
    int32_t count;
    size_t longest; /* of the exact names */
    Pattern *exact[SLOTS], *by_end[SLOTS], *by_start[SLOTS], *others;
} Globs;

static size_t slot(const char *text, size_t length) {
    uint32_t hash = 0;
    while (length--) hash = hash * 31 + (unsigned char)*text++;
    return hash % SLOTS;
}

static void add_to(Globs *globs, Pattern **chain, char *text) {
    Pattern *pattern = resize(NULL, sizeof *pattern);
    *pattern = (Pattern){text, globs->count++, *chain};
    *chain = pattern;
}

/* This and `add_glob` keep `text`. */
static void add_exact(Globs *globs, char *text) {
    size_t length = strlen(text);
    if (length > globs->longest) globs->longest = length;
    add_to(globs, &globs->exact[slot(text, length)], text);
}

static void add_glob(Globs *globs, char *text) {
    size_t length = strlen(text), literal = strcspn(text, "*?[");
    const char *end = length < 2 ? text : text + length - 2;
    if (literal == length) add_exact(globs, text);
    else if (!strpbrk(end, "*?[]")) add_to(globs, &globs->by_end[slot(end, 2)], text);
    else add_to(globs, literal >= 2 ? &globs->by_start[slot(text, 2)] : &globs->others, text);
}

/* Whether the first part of a glob, which is not `*`, accepts a character. It moves past that part. */
static bool accepts(const char **glob, uint32_t character) {
    const char *at = *glob + 1;
    bool negated = **glob == '[' && *at == '!', found = false;
    const char *close = **glob == '[' && at[negated] ? strchr(at + negated + 1, ']') : NULL;
    if (!close) {
        uint32_t wanted = next_character(glob);
        return wanted == '?' || wanted == character;
    }
    for (at += negated; at < close;) {
        uint32_t low = next_character(&at), high = low;
        if (*at == '-' && at + 1 < close) at++, high = next_character(&at);
        found |= low <= character && character <= high;
    }
    *glob = close + 1;
    return found != negated;
}

static bool fits(const char *glob, const char *name) {
    const char *after_star = NULL, *retry = NULL;
    while (*name) {
        if (*glob == '*') {
            after_star = ++glob, retry = name;
        } else if (glob == after_star && *glob == '.' && *name != '.') { /* a short cut for `*.suffix` */
            if (!(retry = name = strchr(name, '.'))) return false;
        } else if (!*glob || !accepts(&glob, next_character(&name))) {
            if (!after_star) return false;
            next_character(&retry);
            glob = after_star, name = retry;
        }
    }
    return !glob[strspn(glob, "*")];
}

/* The position of the exact name, or else of the first glob that matches. */
static int32_t match(const Globs *globs, const char *name, size_t length) {
    if (!globs->count) return NO_MATCH;
    for (Pattern *one = length > globs->longest ? NULL : globs->exact[slot(name, length)]; one; one = one->next)
        if (!strcmp(one->text, name)) return one->number;
    Pattern *chains[] = {globs->others, NULL, NULL};
    if (length >= 2) chains[1] = globs->by_end[slot(name + length - 2, 2)], chains[2] = globs->by_start[slot(name, 2)];
    int32_t first = NO_MATCH;
    for (int at = 0; at < 3; at++)
        for (Pattern *one = chains[at]; one; one = one->next)
            if (one->number < first && fits(one->text, name)) first = one->number;
    return first;
}

static bool has(const Globs *globs, const char *name) { return match(globs, name, strlen(name)) != NO_MATCH; }
