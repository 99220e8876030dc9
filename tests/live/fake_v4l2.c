/* An LD_PRELOAD library that makes a Unix socket look like a V4L2 camera. usb_camera.py is the other end.
 *
 * The paths of video devices are moved under $FAKE_V4L2_ROOT, so a test can never reach a real camera.
 * The descriptor is a real one: select() waits for frames, and a leak shows in /proc.
 */
#define _GNU_SOURCE
#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/videodev2.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define NEXT(name) ((long (*)(long, long, long, long, long, long))dlsym(RTLD_NEXT, name))
enum { DESCRIPTORS = 1024, MODES = 8, BUFFERS = 16 };

struct mode { unsigned format, width, height, bytes; };
struct announcement { unsigned bytes, flags, seconds, microseconds; };

static struct camera {
    int open, mode, turn, queued[BUFFERS];
    struct mode modes[MODES];
    char *buffers[BUFFERS];
} cameras[DESCRIPTORS];

static struct camera *camera_of(int fd) { return fd >= 0 && fd < DESCRIPTORS && cameras[fd].open ? &cameras[fd] : NULL; }
static int fail(int error) { errno = error; return -1; }

static const char *moved(const char *path, char *room) {
    if (!path || (strncmp(path, "/dev/video", 10) && strncmp(path, "/dev/thermal", 12) && strncmp(path, "/sys/class/video4linux", 22)))
        return path;
    snprintf(room, PATH_MAX, "%s%s", getenv("FAKE_V4L2_ROOT"), path);
    return room;
}

/* Each takes a path and at most two more words. The C names differ so as not to clash with the headers. */
#define MOVED(name) \
    long moved_##name(const char *path, long a, long b) __asm__(#name); \
    long moved_##name(const char *path, long a, long b) { char room[PATH_MAX]; return NEXT(#name)((long)moved(path, room), a, b, 0, 0, 0); }
MOVED(stat) MOVED(stat64) MOVED(lstat) MOVED(lstat64) MOVED(access) MOVED(readlink) MOVED(opendir)

static int open_path(const char *path, long flags, long mode) {
    char room[PATH_MAX];
    if (moved(path, room) == path || strncmp(path, "/dev/", 5))
        return NEXT("open64")((long)moved(path, room), flags, mode, 0, 0, 0);
    struct sockaddr_un address = {AF_UNIX};
    strncpy(address.sun_path, room, sizeof address.sun_path - 1);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    struct camera camera = {1};
    if (connect(fd, (void *)&address, sizeof address) || recv(fd, camera.modes, sizeof camera.modes, MSG_WAITALL) <= 0) {
        close(fd);
        return fail(EBUSY);
    }
    cameras[fd] = camera;
    return fd;
}
#define OPENER(name) \
    int opener_##name(const char *path, long flags, long mode) __asm__(#name); \
    int opener_##name(const char *path, long flags, long mode) { return open_path(path, flags, mode); }
OPENER(open) OPENER(open64)

int close(int fd) {
    if (camera_of(fd)) cameras[fd].open = 0;
    return NEXT("close")(fd, 0, 0, 0, 0, 0);
}

static long map(long address, long length, long protection, long flags, int fd, long offset) {
    struct camera *camera = camera_of(fd);
    if (!camera) return NEXT("mmap")(address, length, protection, flags, fd, offset);
    long buffer = NEXT("mmap")(0, length, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    camera->buffers[offset / 4096] = (char *)buffer;
    return buffer;
}
#define MAPPER(name) \
    long mapper_##name(long a, long b, long c, long d, int fd, long offset) __asm__(#name); \
    long mapper_##name(long a, long b, long c, long d, int fd, long offset) { return map(a, b, c, d, fd, offset); }
MAPPER(mmap) MAPPER(mmap64)

/* Like a real driver, it never refuses: it takes the nearest thing that it has. */
static int nearest(struct camera *camera, struct v4l2_pix_format *asked) {
    int best = 0;
    long least = LONG_MAX;
    for (int i = 0; i < MODES && camera->modes[i].format; i++) {
        struct mode *mode = &camera->modes[i];
        long distance = (mode->format != asked->pixelformat) * 1000000L
            + labs((long)mode->width - asked->width) + labs((long)mode->height - asked->height);
        if (distance < least) least = distance, best = i;
    }
    return best;
}

static int dequeue(int fd, struct camera *camera, struct v4l2_buffer *buffer) {
    struct announcement frame;
    int index = -1;
    for (int i = 0; i < BUFFERS; i++)
        if (camera->queued[i] && (index < 0 || camera->queued[i] < camera->queued[index])) index = i;
    if (index < 0) return fail(EINVAL);
    if (recv(fd, &frame, 1, MSG_PEEK | MSG_DONTWAIT) < 0 && errno == EAGAIN) return -1;
    if (recv(fd, &frame, sizeof frame, MSG_WAITALL) != sizeof frame) return fail(ENODEV);
    if (recv(fd, camera->buffers[index], frame.bytes, MSG_WAITALL) != frame.bytes) return fail(ENODEV);
    camera->queued[index] = 0;
    buffer->index = index;
    buffer->length = camera->modes[camera->mode].bytes;
    buffer->bytesused = frame.bytes;
    buffer->flags = frame.flags;
    buffer->timestamp = (struct timeval){frame.seconds, frame.microseconds};
    return 0;
}

int ioctl(int fd, unsigned long request, ...) {
    va_list arguments;
    va_start(arguments, request);
    void *argument = va_arg(arguments, void *);
    va_end(arguments);
    struct camera *camera = camera_of(fd);
    if (!camera) return NEXT("ioctl")(fd, request, (long)argument, 0, 0, 0);

    struct v4l2_pix_format *format = &((struct v4l2_format *)argument)->fmt.pix;
    struct v4l2_buffer *buffer = argument;
    switch ((unsigned)request) {
    case VIDIOC_QUERYCAP:
        ((struct v4l2_capability *)argument)->capabilities = V4L2_CAP_VIDEO_CAPTURE | V4L2_CAP_STREAMING;
        return 0;
    case VIDIOC_S_FMT:
        camera->mode = nearest(camera, format);
        /* fall through */
    case VIDIOC_G_FMT: {
        struct mode mode = camera->modes[camera->mode];
        *format = (struct v4l2_pix_format){mode.width, mode.height, mode.format, V4L2_FIELD_NONE, mode.bytes / mode.height, mode.bytes};
        return 0;
    }
    case VIDIOC_S_PARM:
    case VIDIOC_G_PARM:
        ((struct v4l2_streamparm *)argument)->parm.capture.timeperframe = (struct v4l2_fract){1, 25};
        return 0;
    case VIDIOC_REQBUFS:
    case VIDIOC_STREAMOFF:
        memset(camera->queued, 0, sizeof camera->queued);
        return 0;
    case VIDIOC_QUERYBUF:
        buffer->length = camera->modes[camera->mode].bytes;
        buffer->m.offset = buffer->index * 4096;
        return 0;
    case VIDIOC_QBUF:
        if (camera->queued[buffer->index]) return fail(EINVAL);
        camera->queued[buffer->index] = ++camera->turn;
        return 0;
    case VIDIOC_STREAMON:
        return send(fd, &camera->mode, sizeof camera->mode, MSG_NOSIGNAL) < 0 ? fail(ENODEV) : 0;
    case VIDIOC_DQBUF:
        return dequeue(fd, camera, buffer);
    default:
        return fail(EINVAL);
    }
}
