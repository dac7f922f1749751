/* Moved. */
#include "base/name_map.h"
