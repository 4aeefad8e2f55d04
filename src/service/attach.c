/* attach.c - SIGQUIT, and the attach protocol that it opens.
 *
 * A tool makes the file .attach_pid<pid> and sends SIGQUIT. Only then does the VM make its socket
 * and a thread to serve it, so a VM that nobody attaches to pays nothing. A request is five texts,
 * each ending in NUL: the version, the operation and its arguments. The answer is a status, a
 * newline and the output. Only the VM's own user, and root, are served.
 */
#include <errno.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

#include "jdk/threads.h"
#include "model/vm.h"
#include "runtime/safepoint.h"
#include "service/commands.h"
#include "service/leftovers.h"
#include "service/reports.h"

enum { REQUEST_LIMIT = 16 << 10, PATIENCE_SECONDS = 10, BACKLOG = 5 };
enum { STATUS_DONE = 0, STATUS_FAILED = -1, STATUS_BAD_VERSION = 101 };

static bool is_trusted(uid_t user)
{
    return user == geteuid() || user == 0;
}

static bool is_attach_wanted(void)
{
    static const char *const folders[] = {".", "/tmp"};
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        AUTO_FREE char *path = text_format("%s/.attach_pid%d", folders[i], getpid());
        struct stat status;
        if (stat(path, &status) == 0 && is_trusted(status.st_uid))
            return true;
    }
    return false;
}

static bool read_request(int client, char buffer[REQUEST_LIMIT], const char **version,
                         Request *request)
{
    const char *texts[2 + REQUEST_ARGUMENTS];
    size_t count = 0, start = 0;
    for (size_t filled = 0; count < COUNT_OF(texts);) {
        ssize_t size = TEMP_FAILURE_RETRY(read(client, buffer + filled, REQUEST_LIMIT - filled));
        if (size <= 0)
            return false;
        filled += (size_t)size;
        for (; count < COUNT_OF(texts) && memchr(buffer + start, 0, filled - start); count++) {
            texts[count] = buffer + start;
            start += strlen(texts[count]) + 1;
        }
    }
    *version = texts[0];
    *request = (Request){texts[1], {texts[2], texts[3], texts[4]}};
    return true;
}

/* Called SAFE. */
static void serve_client(Thread *self, int client)
{
    struct ucred peer;
    if (getsockopt(client, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){sizeof peer}) != 0 ||
        !is_trusted(peer.uid))
        return;
    struct timeval patience = {.tv_sec = PATIENCE_SECONDS};
    setsockopt(client, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);

    char buffer[REQUEST_LIMIT];
    const char *version;
    Request request;
    if (!read_request(client, buffer, &version, &request))
        return;
    SCOPED_TEXT(out);
    int status = STATUS_BAD_VERSION;
    if (strcmp(version, "1") == 0) {
        thread_leave_safe(self);
        status = command_run(self, &request, &out) ? STATUS_DONE : STATUS_FAILED;
        thread_enter_safe(self);
    }
    dprintf(client, "%d\n%s", status, text_string(&out));
}

static void serve_clients(Thread *self, void *argument)
{
    int listener = (int)(intptr_t)argument;
    if (jdk_thread_attach(self, "Attach Listener", jdk_system_thread_group(), true)) {
        thread_enter_safe(self);
        for (int client; (client = accept4(listener, NULL, NULL, SOCK_CLOEXEC)) >= 0 ||
                         errno == EINTR || errno == ECONNABORTED;) {
            if (client < 0)
                continue;
            serve_client(self, client);
            close(client);
        }
        thread_leave_safe(self);
        jdk_thread_exit(self);
    }
    close(listener);
}

/* The socket gets its name only once it is private and listening. */
static bool start_listening(const char *path)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    snprintf(address.sun_path, sizeof address.sun_path, "%s.tmp", path);
    unlink(address.sun_path);
    int listener = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (listener < 0)
        return false;
    if (bind(listener, (struct sockaddr *)&address, sizeof address) == 0 &&
        chmod(address.sun_path, 0600) == 0 && chown(address.sun_path, geteuid(), getegid()) == 0 &&
        listen(listener, BACKLOG) == 0 && leftover_publish(address.sun_path, path) &&
        thread_start_helper("Attach Listener", serve_clients, (void *)(intptr_t)listener))
        return true;
    unlink(address.sun_path);
    close(listener);
    return false;
}

void service_quit_signalled(Thread *self)
{
    static bool is_listening;
    if (!options.no_attach && is_attach_wanted()) {
        /* Something that tidies /tmp may have removed the socket. */
        AUTO_FREE char *path = text_format("/tmp/.java_pid%d", getpid());
        if (!is_listening || access(path, F_OK) != 0)
            is_listening = start_listening(path);
        return;
    }
    SCOPED_TEXT(out);
    report_threads(self, &out, false);
    thread_enter_safe(self);
    dprintf(STDOUT_FILENO, "%s", text_string(&out));
    thread_leave_safe(self);
}
