/* A sample transport: UDP over IPv4, on POSIX. ADDRESS is IP:PORT, and a host's port may be 0.
 *
 *     cc -shared -fPIC -o sample_driver.so sample_driver.c
 */
#define _POSIX_C_SOURCE 200809L

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "anet_driver.h"

/* All that another process needs to take a transport over. */
struct ends {
    anet_remote local, target;
};

struct anet_transport {
    int socket;
    struct ends ends;
};

/* A remote is an IPv4 address above a 16-bit port. */
static anet_remote to_remote(struct sockaddr_in address) {
    return (anet_remote)ntohl(address.sin_addr.s_addr) << 16 | ntohs(address.sin_port);
}

static struct sockaddr_in to_address(anet_remote remote) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_port = htons((uint16_t)remote)};
    address.sin_addr.s_addr = htonl((uint32_t)(remote >> 16));
    return address;
}

static int parse(const char *text, anet_remote *remote) {
    char ip[INET_ADDRSTRLEN], extra;
    unsigned port;
    struct in_addr parsed;
    if (sscanf(text, "%15[0-9.]:%5u%c", ip, &port, &extra) != 2 || port > 65535 ||
        inet_pton(AF_INET, ip, &parsed) != 1)
        return 0;
    *remote = (anet_remote)ntohl(parsed.s_addr) << 16 | port;
    return 1;
}

static anet_transport *open_socket(struct ends ends, anet_info *info) {
    struct sockaddr_in local = to_address(ends.local);
    socklen_t size = sizeof local;
    char ip[INET_ADDRSTRLEN];
    anet_transport *transport = malloc(sizeof *transport);
    int fd = socket(AF_INET, SOCK_DGRAM, 0);

    if (!transport || fd < 0 || fcntl(fd, F_SETFL, O_NONBLOCK) || fcntl(fd, F_SETFD, FD_CLOEXEC) ||
        bind(fd, (struct sockaddr *)&local, size) ||
        getsockname(fd, (struct sockaddr *)&local, &size)) {
        snprintf(info->error, sizeof info->error, "cannot open a socket: %s", strerror(errno));
        if (fd >= 0)
            close(fd);
        free(transport);
        return NULL;
    }
    setsockopt(fd, SOL_SOCKET, SO_RCVBUF, &(int){1 << 20}, sizeof(int)); /* Room for bursts. */
    *transport = (anet_transport){fd, {to_remote(local), ends.target}};
    inet_ntop(AF_INET, &local.sin_addr, ip, sizeof ip);
    snprintf(info->address, sizeof info->address, "%s:%u", ip, ntohs(local.sin_port));
    info->overhead = 28; /* The IP and UDP headers. */
    info->handle = fd;
    info->target = ends.target;
    return transport;
}

uint32_t anet_driver_version(void) { return ANET_DRIVER_VERSION; }

anet_transport *anet_open(const char *address, int hosting, anet_info *info) {
    struct ends ends = {0, 0};
    if (!parse(address, hosting ? &ends.local : &ends.target)) {
        snprintf(info->error, sizeof info->error, "the address must be IP:PORT");
        return NULL;
    }
    return open_socket(ends, info);
}

void anet_send(anet_transport *transport, anet_remote to, const uint8_t *data, size_t size,
               double now) {
    struct sockaddr_in address = to_address(to);
    (void)now;
    sendto(transport->socket, data, size, 0, (struct sockaddr *)&address, sizeof address);
}

size_t anet_receive(anet_transport *transport, anet_remote *from, uint8_t *data, size_t capacity,
                    double now) {
    struct sockaddr_in address;
    socklen_t address_size = sizeof address;
    ssize_t size =
        recvfrom(transport->socket, data, capacity, 0, (struct sockaddr *)&address, &address_size);
    (void)now;
    if (size <= 0)
        return 0;
    *from = to_remote(address);
    return (size_t)size;
}

void anet_close(anet_transport *transport) {
    close(transport->socket);
    free(transport);
}

size_t anet_detach(anet_transport *transport, uint8_t *state) {
    memcpy(state, &transport->ends, sizeof transport->ends);
    return sizeof transport->ends;
}

anet_transport *anet_resume(const uint8_t *state, size_t size, anet_info *info) {
    struct ends ends;
    if (size != sizeof ends) {
        snprintf(info->error, sizeof info->error, "another driver saved this state");
        return NULL;
    }
    memcpy(&ends, state, size);
    return open_socket(ends, info);
}
