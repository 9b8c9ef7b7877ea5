/* The messages of protocol.py: as much of Python's marshal format as they need. */

typedef struct {
    char *data;
    size_t length, room;
    uint32_t count; /* how many values it holds, when it is the body of a list */
} Buffer;

/* The scanner replaces a worker that ends, so there is no gentler way to fail. */
static void *resize(void *memory, size_t size) {
    if (!(memory = realloc(memory, size ? size : 1))) _exit(1);
    return memory;
}

static void *extend(Buffer *buffer, size_t more) {
    if (!buffer->data || buffer->length + more > buffer->room) {
        buffer->room = 2 * (buffer->length + more);
        buffer->data = resize(buffer->data, buffer->room);
    }
    buffer->length += more;
    return buffer->data + buffer->length - more;
}

static void put(Buffer *buffer, const void *data, size_t length) {
    if (length) memcpy(extend(buffer, length), data, length);
}

/* Python's surrogateescape: a byte that is not part of valid UTF-8 becomes U+DC80 to U+DCFF. */
static uint32_t next_character(const char **text) {
    const unsigned char *at = (const unsigned char *)(*text)++;
    if (at[0] < 0x80) return at[0];
    static const uint32_t least[] = {0, 0x80, 0x800, 0x10000};
    int more = at[0] >= 0xf8 ? 0 : at[0] >= 0xf0 ? 3 : at[0] >= 0xe0 ? 2 : at[0] >= 0xc0 ? 1 : 0, seen = 0;
    uint32_t code = at[0] & (0x3f >> more);
    while (seen < more && (at[seen + 1] & 0xc0) == 0x80) code = code << 6 | (at[++seen] & 0x3f);
    if (!more || seen < more || code < least[more] || code > 0x10ffff || code >> 11 == 0xd800 >> 11)
        return 0xdc00 | at[0];
    *text += more;
    return code;
}

/* Writing */

static void put_head(Buffer *buffer, char type, uint32_t number) {
    char head[] = {type, number, number >> 8, number >> 16, number >> 24};
    put(buffer, head, sizeof head);
}

/* A number of up to 128 bits, in digits of 15 bits. */
static void put_wide(Buffer *buffer, uint64_t high, uint64_t low, int sign) {
    char digits[18];
    int length = 0;
    for (; high || low; low = low >> 15 | high << 49, high >>= 15) {
        digits[length++] = low;
        digits[length++] = low >> 8 & 0x7f;
    }
    put_head(buffer, 'l', sign * length / 2);
    put(buffer, digits, length);
}

static void put_number(Buffer *buffer, int64_t number) {
    if (number >= INT32_MIN && number <= INT32_MAX) put_head(buffer, 'i', number);
    else put_wide(buffer, 0, number < 0 ? -(uint64_t)number : (uint64_t)number, number < 0 ? -1 : 1);
}

static void put_text(Buffer *buffer, const char *text) {
    size_t head = buffer->length;
    const char *unwritten = text;
    put_head(buffer, 'u', 0);
    while (*text) {
        const char *start = text;
        uint32_t code = next_character(&text);
        if (code >> 8 != 0xdc) continue;
        char escape[] = {0xed, 0x80 | (code >> 6 & 0x3f), 0x80 | (code & 0x3f)};
        put(buffer, unwritten, start - unwritten);
        put(buffer, escape, sizeof escape);
        unwritten = text;
    }
    put(buffer, unwritten, text - unwritten);
    uint32_t length = htole32(buffer->length - head - 5);
    memcpy(buffer->data + head + 1, &length, sizeof length);
}

/* Count one more value in the body of a list. */
static Buffer *item(Buffer *list) {
    list->count++;
    return list;
}

/* This empties `list`, for its next use. */
static void put_list(Buffer *buffer, Buffer *list) {
    put_head(buffer, '[', list->count);
    put(buffer, list->data, list->length);
    list->length = list->count = 0;
}

static void write_all(const void *data, size_t length) {
    for (ssize_t written; length; data = (const char *)data + written, length -= written)
        if ((written = write(STDOUT_FILENO, data, length)) <= 0) _exit(1);
}

static void send_message(const void *data, uint32_t length) {
    write_all(&length, sizeof length);
    write_all(data, length);
}

/* Reading, of version 2 of the format */

static Buffer request;
static size_t taken;

/* The pipe closes when the scanner is done, or dies. */
static void read_all(void *data, size_t length) {
    for (ssize_t got; length; data = (char *)data + got, length -= got)
        if ((got = read(STDIN_FILENO, data, length)) <= 0) exit(got < 0);
}

static void receive_message(void) {
    uint32_t length;
    read_all(&length, sizeof length);
    request.length = taken = 0;
    read_all(extend(&request, length), length);
}

static const unsigned char *take(size_t length) {
    if (length > request.length - taken) _exit(1);
    taken += length;
    return (const unsigned char *)request.data + taken - length;
}

static int32_t take_head(char type) {
    const unsigned char *head = take(5);
    if (head[0] != type) _exit(1);
    return head[1] | head[2] << 8 | head[3] << 16 | (uint32_t)head[4] << 24;
}

static int64_t take_number(void) {
    if (taken < request.length && request.data[taken] == 'i') return take_head('i');
    int32_t digits = take_head('l');
    if (digits < -4 || digits > 4) _exit(1);
    int64_t number = 0;
    for (int at = 0; at < abs(digits); at++) {
        const unsigned char *digit = take(2);
        number |= (int64_t)(digit[0] | digit[1] << 8) << 15 * at;
    }
    return digits < 0 ? -number : number;
}

/* As the filesystem spells it. The caller frees it. */
static char *take_text(void) {
    uint32_t length = take_head('u');
    const unsigned char *at = take(length), *end = at + length;
    char *text = resize(NULL, (size_t)length + 1), *out = text;
    while (at < end) {
        bool escape = end - at >= 3 && at[0] == 0xed && (at[1] & 0xfe) == 0xb2;
        *out++ = escape ? at[1] << 6 | (at[2] & 0x3f) : at[0];
        at += escape ? 3 : 1;
    }
    *out = 0;
    return text;
}
