/* The interface between anetpy and a transport written in C.
 *
 * Build a shared library that defines these functions, and use it as
 * native:///path/to/library.so?ADDRESS. The library is given ADDRESS as it was typed.
 *
 * A transport moves unreliable datagrams. It may lose, repeat or reorder them, but it must not
 * cut or join them, and no function may block. One transport is never called from two threads at
 * once, though not always from the same one. Several transports may be open in one process.
 */
#ifndef ANET_DRIVER_H
#define ANET_DRIVER_H

#include <stddef.h>
#include <stdint.h>

#ifdef _WIN32
#define ANET_API __declspec(dllexport)
#else
#define ANET_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* anetpy reads the declarations from here. */

#define ANET_DRIVER_VERSION 1
#define ANET_MAX_STATE 4096

/* Your own state for one open transport. */
typedef struct anet_transport anet_transport;

/* Your own name for another machine. */
typedef uint64_t anet_remote;

enum anet_status {
    ANET_READY,   /* Datagrams pass. */
    ANET_OPENING, /* Not yet. */
    ANET_DOWN,    /* Interrupted, and trying to come back. Fill in `error`. */
    ANET_FAILED   /* Over for good. Fill in `error`. */
};

/* What a transport says about itself. anetpy fills in the defaults, keeps the struct alive until
 * anet_close returns, and reads it after every call, so keep the pointer and update it. */
typedef struct anet_info {
    /* Set these when opening. */
    uint32_t datagram_size;    /* The largest datagram: 160 to 1200 (the default). */
    uint32_t overhead;         /* Bytes that you add to each one. */
    uint32_t bytes_per_second; /* The line's speed if it is fixed, or 0. */
    char address[256];         /* The ADDRESS that a guest would use to get here. */

    /* These may change in any call. Times are on the clock of `now`, in seconds. */
    int32_t status;     /* An anet_status. */
    anet_remote target; /* For a guest: the host, by the time the status is ANET_READY. */
    int64_t handle;     /* A descriptor (a socket on Windows) that turns readable when
                           anet_receive has work. With the default, -1, anetpy asks every 5 ms. */
    double deadline;    /* When anet_receive must be called even if nothing arrives, or 0. */
    double busy_until;  /* anetpy holds datagrams until then. */
    char error[256];    /* What went wrong and what to do about it, in UTF-8. */
} anet_info;

/* Return ANET_DRIVER_VERSION. anetpy calls nothing else if it differs from its own. */
ANET_API uint32_t anet_driver_version(void);

/* Open a transport for a host, or towards one. On failure, fill in `error` and return NULL. */
ANET_API anet_transport *anet_open(const char *address, int hosting, anet_info *info);

/* Send one datagram, or lose it quietly. `data` is yours only until you return. */
ANET_API void anet_send(anet_transport *transport, anet_remote to, const uint8_t *data,
                        size_t size, double now);

/* Do whatever is due. Then store one datagram and return its size, or return 0 if none waits. */
ANET_API size_t anet_receive(anet_transport *transport, anet_remote *from, uint8_t *data,
                             size_t capacity, double now);

/* Release the transport and free its state. */
ANET_API void anet_close(anet_transport *transport);

/* Optional, as a pair: without them, a session on this transport cannot be frozen.
 *
 * anet_detach is called just before anet_close, which must then keep the connection up. It stores
 * at most ANET_MAX_STATE bytes, and returns how many. anet_resume, perhaps in another process,
 * reopens from them as anet_open would. Remotes keep their names. */
ANET_API size_t anet_detach(anet_transport *transport, uint8_t *state);
ANET_API anet_transport *anet_resume(const uint8_t *state, size_t size, anet_info *info);

/* anetpy reads the declarations up to here. */

#ifdef __cplusplus
}
#endif

#endif
