/* The folders that hold this user's segments. Safe on any thread. */
#ifndef SOURCE_CATALOG_SEGMENT_FOLDER_H
#define SOURCE_CATALOG_SEGMENT_FOLDER_H

#include "base/error.h"
#include "wire/folder.h"

#include <dirent.h>

/* The path of this user's folder. */
bool segment_folder_name(char home[WIRE_FOLDER_SIZE], struct error *error);

/* Visits that folder, if it exists, and then those of its runs' guests. */
typedef void segment_folder_visitor(DIR *folder, const char *path, void *context);
bool segment_folders_visit(const char *home, segment_folder_visitor *visit, void *context, struct error *error);

#endif
