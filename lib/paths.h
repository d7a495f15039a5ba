/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Where Sonde's own files are: in the source and build trees for a program that runs where it was
 * built, else under the prefix that it was installed to, wherever that has moved since.
 */
#ifndef SONDE_LIB_PATHS_H
#define SONDE_LIB_PATHS_H

/* The folder that holds tapset/, examples/ and the sources under runtime/. */
const char *data_folder(void);

/* The folder that holds our helper programs and compiled libraries. */
const char *helper_folder(void);

#endif
