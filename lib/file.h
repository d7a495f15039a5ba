/* SPDX-License-Identifier: GPL-2.0 */
/* Whole files and folders. These return 0, or -1 with errno set. */
#ifndef SONDE_LIB_FILE_H
#define SONDE_LIB_FILE_H

#include <sys/types.h>

#include "lib/strbuf.h"
#include "lib/vec.h"

/* Both append to contents, and fail with EFBIG rather than read more than limit bytes. */
int read_all(int fd, struct strbuf *contents, size_t limit);
int file_read(const char *path, struct strbuf *contents, size_t limit);

/* Some file systems return less than there is. The end of the file comes as ENODATA. */
int read_all_at(int fd, void *to, size_t size, off_t offset);

/* Pauses if errno tells of a lack of memory, during which a socket still polls as writable. */
bool waited_for_memory(void);

/* For a socket: raises no SIGPIPE, and waits out a lack of memory. A signal handler may call it. */
int send_all(int fd, const void *data, size_t size);

/* The end of the stream comes as ENODATA. */
int receive_all(int fd, void *to, size_t size);

int write_all(int fd, const void *data, size_t size);
int file_write(const char *path, const void *data, size_t size, mode_t mode);

/* Raises the limit on open files as far as it goes. */
void allow_many_files(void);

bool file_exists(const char *path);
bool is_folder(const char *path);
bool same_file(const char *a, const char *b);

/* Appends the names in a folder, sorted, without "." and "..". */
int folder_list(struct arena *arena, const char *path, struct strings *names);
/* Creates the folder and its missing parents. */
int folder_create(const char *path, mode_t mode);
/* Removes a file or a whole tree, without following links. A missing one is no error. */
int tree_remove(const char *path);

#endif
